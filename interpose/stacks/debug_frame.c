#include "interpose/stacks/debug_frame.h"

#include "interpose/platform/descriptors.h"
#include "interpose/stacks/elf_file.h"
#include "interpose/stacks/frame_table.h"
#include "interpose/stacks/inflate.h"
#include "stats/host/number_map.h"
#include "stats/host/pages.h"

enum { LARGEST_SECTION_BYTES = 64 * MIB };

struct converted {
    const struct module *module;
    const void *header; /* NULL if it has no such section */
    Elf64_Phdr extent;
};

static struct number_map converted_by_module;

static bool read_compressed(int fd, const Elf64_Shdr *section, uint8_t *plain, size_t plain_bytes)
{
    AUTO_RELEASED struct scratch scratch = {0};
    size_t bytes = section->sh_size - sizeof(Elf64_Chdr);
    uint8_t *packed = bytes <= LARGEST_SECTION_BYTES ? scratch_take(&scratch, bytes, 1) : NULL;
    return packed && elf_read(fd, section->sh_offset + sizeof(Elf64_Chdr), packed, 1, bytes) &&
           inflate_exactly(packed, bytes, plain, plain_bytes);
}

static void read_section(struct converted *converted, const struct elf_file *file)
{
    Elf64_Shdr section = elf_section_named(file, ".debug_frame");
    Elf64_Chdr plain = {.ch_size = section.sh_size};
    bool is_compressed = section.sh_flags & SHF_COMPRESSED;
    if (section.sh_type != SHT_PROGBITS ||
        (is_compressed && (!elf_read(file->fd, section.sh_offset, &plain, 1, sizeof plain) ||
                           plain.ch_type != ELFCOMPRESS_ZLIB)) ||
        plain.ch_size > LARGEST_SECTION_BYTES)
        return;
    size_t room = in_kernel_pages(frame_table_room(plain.ch_size));
    uint8_t *copy = pages_map(room);
    if (!copy)
        return;
    if (is_compressed ? read_compressed(file->fd, &section, copy, plain.ch_size)
                      : elf_read(file->fd, section.sh_offset, copy, 1, plain.ch_size)) {
        converted->header = frame_table_make(copy, plain.ch_size, &converted->module->segments);
        converted->extent =
            (Elf64_Phdr){PT_LOAD, PF_R, .p_vaddr = (uintptr_t)copy, .p_memsz = room};
    } else {
        pages_unmap(copy, room);
    }
}

static void read_files(void *context)
{
    struct converted *converted = context;
    struct elf_file loaded = elf_file_open_loaded(&converted->module->file);
    struct elf_file debug = {.fd = -1};
    /* Go's table knows neither its frame pointers nor its changes of stack. */
    if (elf_section_named(&loaded, ".go.buildinfo").sh_type == SHT_NULL) {
        read_section(converted, &loaded);
        if (!converted->header)
            debug = elf_file_open_debug(&converted->module->file, &loaded);
        read_section(converted, &debug);
    }
    sys_close_if_open(&loaded.fd);
    sys_close_if_open(&debug.fd);
}

bool debug_frame_rule(const struct module *module, uintptr_t return_address, struct scratch *memory,
                      struct rule *rule)
{
    struct converted *converted = (void *)map_get(&converted_by_module, (uintptr_t)module);
    if (!converted) {
        if (!(converted = scratch_take(memory, 1, sizeof *converted)))
            return false;
        converted->module = module;
        descriptors_apart(read_files, converted);
        map_put(&converted_by_module, (uintptr_t)module, (uintptr_t)converted);
    }
    return rule_decode(&(struct segments){0, &converted->extent, 1}, converted->header,
                       (uintptr_t)converted->header + (return_address - module->segments.bias),
                       memory, rule);
}
