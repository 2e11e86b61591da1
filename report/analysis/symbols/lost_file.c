#include "report/analysis/symbols/lost_file.h"

#include "stats/host/mappings.h"

#include <elf.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_LIBRARY_BYTES (1024 * MIB)

/* Linkers put the headers and the build id here. */
union first_page {
    Elf64_Ehdr elf;
    unsigned char bytes[4 * KIB];
};

static bool holds_build_id(const union first_page *page, const char *build_id)
{
    g_autoptr(GByteArray) id = g_byte_array_new();
    for (; build_id[0] && build_id[1]; build_id += 2) {
        guint8 byte =
            (guint8)(16 * g_ascii_xdigit_value(build_id[0]) + g_ascii_xdigit_value(build_id[1]));
        g_byte_array_append(id, &byte, 1);
    }
    return id->len > 0 && memcmp(page->bytes, ELFMAG, SELFMAG) == 0 &&
           memmem(page->bytes, sizeof page->bytes, id->data, id->len);
}

/* The loader has added the load address to the entries that lead to the symbols. */
static void undo_relocation(Elf64_Dyn *entries, size_t count, uint64_t start)
{
    for (Elf64_Dyn *entry = entries; entry < entries + count; entry++)
        if ((entry->d_tag == DT_SYMTAB || entry->d_tag == DT_STRTAB || entry->d_tag == DT_HASH ||
             entry->d_tag == DT_GNU_HASH) &&
            entry->d_un.d_ptr >= start)
            entry->d_un.d_ptr -= start;
}

static bool copy_segment(int memory, uint64_t start, const Elf64_Phdr *header, int copy)
{
    /* Code has no names in it. */
    if (header->p_type != PT_DYNAMIC &&
        (header->p_type != PT_LOAD || (header->p_offset > 0 && (header->p_flags & (PF_X | PF_W)))))
        return true;
    if (header->p_filesz > MOST_LIBRARY_BYTES || header->p_offset > MOST_LIBRARY_BYTES)
        return false;
    ssize_t count = (ssize_t)header->p_filesz;
    g_autofree void *bytes = g_malloc(header->p_filesz);
    if (pread(memory, bytes, header->p_filesz, (off_t)(start + header->p_vaddr)) != count)
        return false;
    if (header->p_type == PT_DYNAMIC)
        undo_relocation(bytes, header->p_filesz / sizeof(Elf64_Dyn), start);
    return pwrite(copy, bytes, header->p_filesz, (off_t)header->p_offset) == count;
}

static int copy_library(int memory, uint64_t start, const union first_page *page)
{
    Elf64_Ehdr elf = page->elf;
    if (elf.e_phoff != sizeof elf || elf.e_phnum * sizeof(Elf64_Phdr) > sizeof *page - sizeof elf)
        return -1;
    int copy = memfd_create("library", MFD_CLOEXEC);
    bool is_whole = copy >= 0;
    for (size_t i = 0; is_whole && i < elf.e_phnum; i++) {
        Elf64_Phdr header;
        memcpy(&header, page->bytes + sizeof elf + i * sizeof header, sizeof header);
        is_whole = copy_segment(memory, start, &header, copy);
    }
    /* Sections are not loaded. */
    elf.e_shoff = elf.e_shnum = elf.e_shstrndx = 0;
    if (is_whole && pwrite(copy, &elf, sizeof elf, 0) == sizeof elf)
        return copy;
    if (copy >= 0)
        close(copy);
    return -1;
}

int lost_library_open(pid_t pid, const char *build_id)
{
    g_autofree char *memory_path = g_strdup_printf("/proc/%d/mem", pid);
    AUTO_RELEASED struct scratch scratch = {0};
    mapping_list mappings;
    int memory =
        mappings_list(pid, &mappings, &scratch) ? open(memory_path, O_RDONLY | O_CLOEXEC) : -1;
    if (memory < 0)
        return -1;
    int file = -1;
    FOR_EACH (mapping, mappings) {
        union first_page page;
        if (file >= 0 || mapping->offset > 0 || !mapping->readable || mapping->shared ||
            mapping->kind != MAPPING_FILE || !g_str_has_suffix(mapping->name, " (deleted)") ||
            pread(memory, &page, sizeof page, (off_t)mapping->start) != sizeof page ||
            !holds_build_id(&page, build_id))
            continue;
        g_autofree char *link =
            g_strdup_printf("/proc/%d/map_files/%lx-%lx", pid, mapping->start, mapping->end);
        file = open(link, O_RDONLY | O_CLOEXEC);
        file = file < 0 ? copy_library(memory, mapping->start, &page) : file;
    }
    close(memory);
    return file;
}
