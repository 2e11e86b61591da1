#include "interpose/dump/symbol_file.h"

#include "interpose/stacks/modules.h"
#include "stats/host/clock.h"
#include "stats/host/sys.h"
#include "stats/text/writer.h"

#include <limits.h>
#include <sys/stat.h>

enum { SECTIONS_AT_ONCE = 64, SYMBOLS_AT_ONCE = 1024, NOTES_BYTES = 512 };

/* Returns how many whole items it read. */
static size_t read_items(int fd, uint64_t offset, void *items, size_t count, size_t item_bytes)
{
    long got = SYS(pread64, fd, items, count * item_bytes, offset);
    return got > 0 ? (size_t)got / item_bytes : 0;
}

static bool notes_have_build_id(int fd, const Elf64_Shdr *section, const char *wanted)
{
    _Alignas(8) char notes[NOTES_BYTES];
    size_t bytes = section->sh_size < sizeof notes ? section->sh_size : sizeof notes;
    bytes = read_items(fd, section->sh_offset, notes, bytes, 1);
    char found[BUILD_ID_TEXT_BYTES];
    build_id_spell(build_id_in((struct range){(uintptr_t)notes, (uintptr_t)notes + bytes},
                               section->sh_addralign),
                   found);
    return strcmp(found, wanted) == 0;
}

/* Returns whether it is the module's file, and has symbols. */
static bool read_sections(struct symbol_file *file, const struct module_row *module)
{
    struct stat status;
    Elf64_Ehdr elf;
    if (SYS(fstat, file->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !read_items(file->fd, 0, &elf, 1, sizeof elf) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    bool is_same = !*module->build_id && status.st_size == module->file_bytes &&
                   timespec_ns(status.st_mtim) == module->modified_unix_ns;
    Elf64_Shdr sections[SECTIONS_AT_ONCE];
    for (size_t done = 0, count = 1; done < elf.e_shnum && count > 0; done += count) {
        count = read_items(file->fd, elf.e_shoff + done * sizeof *sections, sections,
                           (size_t)smaller(SECTIONS_AT_ONCE, elf.e_shnum - (int64_t)done),
                           sizeof *sections);
        for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
            if (section->sh_type == SHT_NOTE && *module->build_id && !is_same)
                is_same = notes_have_build_id(file->fd, section, module->build_id);
            if (section->sh_type == SHT_SYMTAB ||
                (section->sh_type == SHT_DYNSYM && !file->symbols.sh_type))
                file->symbols = *section;
        }
    }
    return is_same && file->symbols.sh_type &&
           read_items(file->fd, elf.e_shoff + file->symbols.sh_link * sizeof *sections,
                      &file->names, 1, sizeof file->names);
}

static void take_if_fuller(struct symbol_file *best, const char *path,
                           const struct module_row *module)
{
    if (best->symbols.sh_type == SHT_SYMTAB)
        return;
    /* A FIFO may have taken the file's place. */
    struct symbol_file file = {.fd = sys_open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0)};
    bool is_taken = file.fd >= 0 && read_sections(&file, module);
    sys_close_if_open(is_taken ? &best->fd : &file.fd);
    if (is_taken)
        *best = file;
}

struct symbol_file symbol_file_open_loaded(const struct module_row *module)
{
    struct symbol_file file = {.fd = -1};
    take_if_fuller(&file, module->path, module);
    /* A server's binary is often upgraded while it runs. */
    if (file.fd < 0)
        take_if_fuller(&file, "/proc/self/exe", module);
    return file;
}

/* Through the kernel, since a module may be unloaded meanwhile. */
static struct symbol_file exports_of(const struct module *module)
{
    struct range symbols = module->exports.symbols;
    struct range names = module->exports.names;
    if (!module->has_copied_exports && !module_is_at(module, symbols.start))
        return (struct symbol_file){.fd = -1};
    return (struct symbol_file){
        sys_open_at(AT_FDCWD, "/proc/self/mem", O_RDONLY, 0),
        {.sh_offset = symbols.start, .sh_size = symbols.end - symbols.start},
        {.sh_offset = names.start, .sh_size = names.end - names.start}};
}

struct symbol_file symbol_file_open(const struct module_row *module)
{
    struct symbol_file file = symbol_file_open_loaded(module);
    const struct module *loaded = file.fd < 0 ? module_of_row(module) : NULL;
    char link[MODULE_LINK_BYTES];
    if (loaded)
        take_if_fuller(&file, loaded->loaded_as, module);
    if (loaded && file.fd < 0 && module_is_nameless(loaded, link))
        take_if_fuller(&file, link, module);
    if (strlen(module->build_id) > 2) {
        char path[PATH_MAX];
        struct writer out = writer_to_text(path, sizeof path);
        write_format(&out, "/usr/lib/debug/.build-id/%c%c/%s.debug", module->build_id[0],
                     module->build_id[1], module->build_id + 2);
        take_if_fuller(&file, path, module);
    }
    return loaded && file.fd < 0 ? exports_of(loaded) : file;
}

void symbol_file_visit_functions(const struct symbol_file *file,
                                 void (*visit)(void *context, const Elf64_Sym *symbol),
                                 void *context)
{
    Elf64_Sym symbols[SYMBOLS_AT_ONCE];
    size_t total = file->symbols.sh_size / sizeof *symbols;
    for (size_t done = 0, count = 1; done < total && count > 0; done += count) {
        count =
            read_items(file->fd, file->symbols.sh_offset + done * sizeof *symbols, symbols,
                       (size_t)smaller(SYMBOLS_AT_ONCE, (int64_t)(total - done)), sizeof *symbols);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
                visit(context, symbol);
    }
}

void symbol_file_name(const struct symbol_file *file, uint32_t name, char *text, size_t capacity)
{
    size_t length = name < file->names.sh_size
                        ? read_items(file->fd, file->names.sh_offset + name, text, capacity - 1, 1)
                        : 0;
    text[length] = '\0';
    text[strcspn(text, "@")] = '\0';
}
