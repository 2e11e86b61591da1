#include "report/analysis/symbols/elf_file.h"

#include "stats/host/sys.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; /* older headers lack it */

int open_regular(const char *path)
{
    struct stat status;
    errno = 0;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

struct elf_file *elf_file_read(int fd, const char *path)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        return NULL;
    }
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){elf, g_strdup(path), g_ptr_array_new_with_free_func(g_free), false};
    return file;
}

struct elf_file *elf_file_open(const char *path)
{
    AUTO_CLOSED int fd = open_regular(path);
    return fd < 0 ? NULL : elf_file_read(fd, path);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    g_ptr_array_unref(file->unpacked);
    g_free(file->path);
    g_free(file);
}

char *hex_of(const void *bytes, size_t count)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

bool elf_file_has_build_id(const struct elf_file *file, const char *wanted)
{
    const void *bytes = NULL;
    ssize_t count = dwelf_elf_gnu_build_id(file->elf, &bytes);
    g_autofree char *found = hex_of(bytes, (size_t)MAX(count, 0));
    return *wanted && g_str_has_prefix(found, wanted);
}

/* An older way to compress .debug_info renames it .zdebug_info. */
static Elf_Scn *find_section(const struct elf_file *file, const char *name, bool *is_renamed)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    Elf_Scn *found = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *own = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS
                              ? elf_strptr(file->elf, names, header.sh_name)
                              : NULL;
        bool has_z = own && g_str_has_prefix(own, ".zdebug");
        if (own && own[0] == '.' && strcmp(own + 1 + has_z, name + 1) == 0) {
            found = section;
            *is_renamed = has_z;
        }
    }
    return found;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
    return find_section(file, name, &(bool){false});
}

static struct bytes bytes_of(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

/* Leaves the section as libelf leaves one that it has unpacked. */
static struct bytes unpack_zstd(struct elf_file *file, Elf_Scn *section, size_t count)
{
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    uint8_t *start = data && data->d_size > skipped ? g_try_malloc(count) : NULL;
    g_ptr_array_add(file->unpacked, start);
    if (!start || !gelf_getshdr(section, &header) ||
        ZSTD_decompress(start, count, (char *)data->d_buf + skipped, data->d_size - skipped) !=
            count)
        return (struct bytes){0};
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    data->d_buf = start;
    data->d_size = count;
    return bytes_of(section);
}

struct bytes elf_file_section(struct elf_file *file, const char *name)
{
    bool is_renamed = false;
    Elf_Scn *section = find_section(file, name, &is_renamed);
    GElf_Chdr packing;
    struct bytes bytes = {0};
    if (!section)
        return bytes;
    if (is_renamed)
        elf_compress_gnu(section, 0, 0);
    if (!gelf_getchdr(section, &packing))
        return bytes_of(section);
    if (packing.ch_type == COMPRESSED_BY_ZSTD)
        bytes = unpack_zstd(file, section, packing.ch_size);
    else if (elf_compress(section, 0, 0) > 0)
        bytes = bytes_of(section);
    file->has_unreadable_section |= bytes.count != packing.ch_size;
    return bytes;
}

/* A file that has the names of some sections, and one byte for each. */
struct outline {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + MAX_VIEW_SECTIONS];
    char names[1 + MAX_VIEW_SECTIONS][32];
};

static struct outline *outline_new(const struct named_bytes *sections, size_t count)
{
    struct outline *outline = g_new0(struct outline, 1);
    outline->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct outline, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (Elf64_Half)(count + 2),
        .e_shstrndx = (Elf64_Half)(count + 1)};
    for (size_t i = 1; i <= count; i++) {
        g_strlcpy(outline->names[i], sections[i - 1].name, sizeof outline->names[i]);
        outline->sections[i] = (Elf64_Shdr){.sh_name = (Elf64_Word)(i * sizeof outline->names[i]),
                                            .sh_type = SHT_PROGBITS,
                                            .sh_size = 1};
    }
    outline->sections[count + 1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                                .sh_offset = offsetof(struct outline, names),
                                                .sh_size = sizeof outline->names};
    return outline;
}

static bool point_at(Elf_Data *data, struct bytes bytes)
{
    if (data) {
        data->d_buf = bytes.start;
        data->d_size = bytes.count;
    }
    return data;
}

Dwarf *dwarf_view_begin(const struct elf_file *file, const struct named_bytes *sections,
                        size_t count)
{
    struct outline *outline = outline_new(sections, count);
    g_ptr_array_add(file->unpacked, outline);
    Elf *elf = elf_memory((char *)outline, sizeof *outline);
    bool is_whole = true;
    /* Versions of libdw differ in which of the two they ask for. */
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = point_at(elf_getdata(elf_getscn(elf, i + 1), NULL), sections[i].bytes) &&
                   point_at(elf_rawdata(elf_getscn(elf, i + 1), NULL), sections[i].bytes);
    Dwarf *view = is_whole ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!view)
        elf_end(elf);
    return view;
}

void dwarf_view_end(Dwarf *view)
{
    Elf *elf = dwarf_getelf(view);
    dwarf_end(view);
    elf_end(elf);
}
