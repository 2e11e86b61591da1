/* The functions that a module's symbols name. libdw's own lookup reads the whole table for each
 * address, and guesses at symbols of no size. */
#pragma once

#include "report/analysis/symbols/code_ranges.h"
#include "report/analysis/symbols/elf_file.h"

#include <elfutils/libdwfl.h>

struct symbol_table {
    Dwfl *session;
    GArray *functions;  /* code_ranges of symbol names */
    bool may_be_folded; /* its linker can keep one copy of identical functions */
};

/* Reads the full table, or else the dynamic one and MiniDebugInfo. Takes `fd`, which is `file`'s.
 */
struct symbol_table symbol_table_read(int fd, struct elf_file *file);
void symbol_table_free(struct symbol_table *table);

/* The symbol that holds the address, by its plainest name, or NULL. */
const struct code_range *symbol_at(const struct symbol_table *table, uint64_t address);

/* The demangled names of the different functions that share a symbol's code, its own first, or
 * NULL if any others are only its aliases. The caller frees the array. */
GPtrArray *symbol_folded_functions(const struct symbol_table *table,
                                   const struct code_range *symbol);
