/* The units that -gsplit-dwarf leaves in .dwo files, and that a .dwp file packs together.
 *
 * libdw reads packages only from version 0.191, and seeks files only where they were built. So each
 * unit is opened here as DWARF of its own, with its part of the binary's addresses.
 */
#pragma once

#include "report/analysis/symbols/elf_file.h"

struct split_units;

/* `paths` are those of the binary and its debug file, beside which the others are sought, and ends
 * with NULL. `folders` and the bytes must outlast the result. */
struct split_units *split_units_new(char *const *folders, const char *const *paths,
                                    struct bytes addresses, struct bytes ranges);
void split_units_free(struct split_units *units);

/* The name of the file that holds the rest of this unit, or NULL if it is whole. */
const char *split_unit_name(Dwarf_Die *unit);

bool split_units_find(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *unit);
