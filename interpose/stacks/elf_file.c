#include "interpose/stacks/elf_file.h"

#include "interpose/stacks/build_id.h"
#include "interpose/stacks/modules.h"
#include "stats/host/clock.h"
#include "stats/host/sys.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

#include <limits.h>
#include <sys/stat.h>

#define DEBUG_FOLDER "/usr/lib/debug"

enum { SECTIONS_AT_ONCE = 64, NOTES_BYTES = 512, SECTION_NAMES_BYTES = 4 * KIB };

size_t elf_read(int fd, uint64_t offset, void *items, size_t count, size_t item_bytes)
{
    long got = SYS(pread64, fd, items, count * item_bytes, offset);
    return got > 0 ? (size_t)got / item_bytes : 0;
}

static size_t read_sections(const struct elf_file *file, size_t first, Elf64_Shdr *sections,
                            size_t most)
{
    if (file->fd < 0 || first >= file->header.e_shnum)
        return 0;
    return elf_read(file->fd, file->header.e_shoff + first * sizeof *sections, sections,
                    lower(most, file->header.e_shnum - first), sizeof *sections);
}

Elf64_Shdr elf_section_at(const struct elf_file *file, size_t index)
{
    Elf64_Shdr section;
    return read_sections(file, index, &section, 1) ? section : (Elf64_Shdr){0};
}

static Elf64_Shdr find_section(const struct elf_file *file,
                               bool (*is_wanted)(int fd, const Elf64_Shdr *section,
                                                 const void *wanted),
                               const void *wanted)
{
    Elf64_Shdr sections[SECTIONS_AT_ONCE];
    for (size_t done = 0, count; (count = read_sections(file, done, sections, SECTIONS_AT_ONCE));
         done += count)
        for (const Elf64_Shdr *section = sections; section < sections + count; section++)
            if (is_wanted(file->fd, section, wanted))
                return *section;
    return (Elf64_Shdr){0};
}

static bool has_type(int fd, const Elf64_Shdr *section, const void *type)
{
    (void)fd;
    return section->sh_type == *(const uint32_t *)type;
}

Elf64_Shdr elf_section_of_type(const struct elf_file *file, uint32_t type)
{
    return find_section(file, has_type, &type);
}

struct wanted_name {
    const char *name;
    char names[SECTION_NAMES_BYTES];
};

static bool has_name(int fd, const Elf64_Shdr *section, const void *context)
{
    (void)fd;
    const struct wanted_name *wanted = context;
    return section->sh_name < sizeof wanted->names &&
           strcmp(wanted->names + section->sh_name, wanted->name) == 0;
}

Elf64_Shdr elf_section_named(const struct elf_file *file, const char *name)
{
    struct wanted_name wanted = {.name = name};
    Elf64_Shdr names = elf_section_at(file, file->header.e_shstrndx);
    if (names.sh_type == SHT_STRTAB)
        elf_read(file->fd, names.sh_offset, wanted.names, sizeof wanted.names - 1, 1);
    return find_section(file, has_name, &wanted);
}

static bool has_build_id(int fd, const Elf64_Shdr *section, const void *wanted)
{
    if (section->sh_type != SHT_NOTE)
        return false;
    _Alignas(8) char notes[NOTES_BYTES];
    size_t bytes =
        elf_read(fd, section->sh_offset, notes, lower(section->sh_size, sizeof notes), 1);
    char found[BUILD_ID_TEXT_BYTES];
    build_id_spell(build_id_in((struct range){(uintptr_t)notes, (uintptr_t)notes + bytes},
                               section->sh_addralign),
                   found);
    return strcmp(found, wanted) == 0;
}

static bool is_of_module(struct elf_file *file, const struct module_row *module)
{
    struct stat status;
    if (SYS(fstat, file->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !elf_read(file->fd, 0, &file->header, 1, sizeof file->header) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (*module->build_id)
        return find_section(file, has_build_id, module->build_id).sh_type != SHT_NULL;
    return status.st_size == module->file_bytes &&
           timespec_ns(status.st_mtim) == module->modified_unix_ns;
}

static struct elf_file open_if_of_module(const char *path, const struct module_row *module)
{
    /* A FIFO may have taken the file's place. */
    struct elf_file file = {.fd = sys_open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0)};
    if (file.fd >= 0 && is_of_module(&file, module))
        return file;
    sys_close_if_open(&file.fd);
    return (struct elf_file){.fd = -1};
}

struct elf_file elf_file_open_loaded(const struct module_row *module)
{
    struct elf_file file = open_if_of_module(module->path, module);
    /* A server's binary is often upgraded while it runs. */
    if (file.fd < 0)
        file = open_if_of_module("/proc/self/exe", module);
    const struct module *loaded = file.fd < 0 ? module_of_row(module) : NULL;
    char link[MODULE_LINK_BYTES];
    if (loaded)
        file = open_if_of_module(loaded->loaded_as, module);
    if (loaded && file.fd < 0 && module_is_nameless(loaded, link))
        file = open_if_of_module(link, module);
    return file;
}

/* In the places where gdb looks. */
static struct elf_file open_linked(const struct module_row *module, const struct elf_file *loaded,
                                   char path[PATH_MAX])
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    struct elf_file file = {.fd = -1};
    char name[NAME_MAX + 1] = "";
    Elf64_Shdr link = elf_section_named(loaded, ".gnu_debuglink");
    if (link.sh_type != SHT_NULL)
        elf_read(loaded->fd, link.sh_offset, name, NAME_MAX, 1);
    for (size_t i = 0; i < COUNT_OF(places) && *name && file.fd < 0; i++) {
        struct writer out = writer_to_text(path, PATH_MAX);
        write_text(&out, places[i][0]);
        write_bytes(&out, module->path, (size_t)(base_name(module->path) - module->path));
        write_format(&out, "%s%s", places[i][1], base_name(name));
        file = open_if_of_module(path, module);
    }
    return file;
}

struct elf_file elf_file_open_debug(const struct module_row *module, const struct elf_file *loaded)
{
    if (strlen(module->build_id) <= 2)
        return (struct elf_file){.fd = -1};
    char path[PATH_MAX];
    struct writer out = writer_to_text(path, sizeof path);
    write_format(&out, DEBUG_FOLDER "/.build-id/%c%c/%s.debug", module->build_id[0],
                 module->build_id[1], module->build_id + 2);
    struct elf_file file = open_if_of_module(path, module);
    return file.fd >= 0 ? file : open_linked(module, loaded, path);
}
