#include "interpose/dump/symbol_file.h"

#include "interpose/stacks/elf_file.h"
#include "interpose/stacks/modules.h"
#include "stats/host/sys.h"

#include <string.h>

enum { SYMBOLS_AT_ONCE = 1024 };

static struct symbol_file table_of(const struct elf_file *file, uint32_t type)
{
    Elf64_Shdr symbols = elf_section_of_type(file, type);
    if (symbols.sh_type == SHT_NULL)
        return (struct symbol_file){.fd = -1};
    return (struct symbol_file){file->fd, symbols, elf_section_at(file, symbols.sh_link)};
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
    struct elf_file loaded = elf_file_open_loaded(module);
    struct elf_file debug = {.fd = -1};
    struct symbol_file file = table_of(&loaded, SHT_SYMTAB);
    if (file.fd < 0) {
        debug = elf_file_open_debug(module, &loaded);
        file = table_of(&debug, SHT_SYMTAB);
    }
    if (file.fd < 0)
        file = table_of(&loaded, SHT_DYNSYM);
    if (file.fd != loaded.fd)
        sys_close_if_open(&loaded.fd);
    if (file.fd != debug.fd)
        sys_close_if_open(&debug.fd);
    const struct module *known = file.fd < 0 ? module_of_row(module) : NULL;
    return known ? exports_of(known) : file;
}

void symbol_file_visit_functions(const struct symbol_file *file,
                                 void (*visit)(void *context, const Elf64_Sym *symbol),
                                 void *context)
{
    Elf64_Sym symbols[SYMBOLS_AT_ONCE];
    size_t total = file->symbols.sh_size / sizeof *symbols;
    for (size_t done = 0, count = 1; done < total && count > 0; done += count) {
        count =
            elf_read(file->fd, file->symbols.sh_offset + done * sizeof *symbols, symbols,
                     (size_t)smaller(SYMBOLS_AT_ONCE, (int64_t)(total - done)), sizeof *symbols);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
                visit(context, symbol);
    }
}

void symbol_file_name(const struct symbol_file *file, uint32_t name, char *text, size_t capacity)
{
    size_t length = name < file->names.sh_size
                        ? elf_read(file->fd, file->names.sh_offset + name, text, capacity - 1, 1)
                        : 0;
    text[length] = '\0';
    text[strcspn(text, "@")] = '\0';
}
