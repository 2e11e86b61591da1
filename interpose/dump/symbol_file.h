/* The symbol table of a loaded module, read from its file. Nothing in it is trusted. */
#pragma once

#include "stats/figures.h"

#include <elf.h>

struct symbol_file {
    int fd; /* negative if there is none */
    Elf64_Shdr symbols;
    Elf64_Shdr names;
};

/* Finds the fullest table of the very build that was loaded. The caller closes it. */
struct symbol_file symbol_file_open(const struct module_row *module);

void symbol_file_visit_functions(const struct symbol_file *file,
                                 void (*visit)(void *context, const Elf64_Sym *symbol),
                                 void *context);

/* Reads a name, less its symbol version. It is cut to fit, and is "" if it cannot be read. */
void symbol_file_name(const struct symbol_file *file, uint32_t name, char *text, size_t capacity);
