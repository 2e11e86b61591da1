/* A unit's table of addresses and lines.
 *
 * libdw sorts a table's rows into one run. That mixes the rows of live code with those of functions
 * which the linker dropped or folded, so the rows are read here, each sequence apart.
 */
#pragma once

#include "report/analysis/symbols/elf_file.h"

struct line_row {
    uint64_t address;
    uint32_t file; /* an index into the unit's files */
    uint32_t line;
};

struct line_table;

/* Reads the table that `section` starts with, less sequences that begin below `code_start`. It then
 * cuts the table to its header, so that libdw reads only the files. */
struct line_table *line_table_take(struct bytes section, uint64_t code_start);
void line_table_free(struct line_table *table);

/* The row for `address`, or NULL. Of folded functions, it is of the one nearest `declared_line`. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       int64_t declared_line);
