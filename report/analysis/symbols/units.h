/* A module's DWARF, with indexes from addresses to units and functions.
 *
 * libdw finds a unit only through .debug_aranges, which clang leaves out, and walks the whole unit
 * for each address.
 */
#pragma once

#include "report/analysis/symbols/code_ranges.h"
#include "report/analysis/symbols/line_table.h"

struct unit {
    Dwarf_Die root;  /* has the table of lines */
    Dwarf_Die whole; /* has the functions; the same, unless the unit is split */
    uint64_t base;   /* of a split unit's ranges, which libdw does not know */

    /* Entries are kept as their addresses in libdw's copy of the file. */
    GArray *functions;  /* code_ranges; NULL until unit_index */
    GPtrArray *dropped; /* functions with no code: inlined, left out, or folded into another */
    GArray *scopes; /* code_ranges, from an entry to the function, type or namespace around it */
};

struct units {
    Dwarf *dwarf; /* or NULL */
    Dwarf *shared;
    struct elf_file *shared_file;
    struct split_units *split;
    struct bytes lines;
    uint64_t code_start; /* a linker puts the code that it drops below this */
    GArray *ranges;      /* code_ranges of units */
    GHashTable *by_handle;
    GHashTable *line_tables; /* by offset */
    char *fault;             /* the first that was met, as words that follow the binary's path */
};

/* Bounds on what a damaged file can make endless. */
enum { MAX_NESTING = 200, MAX_REFERENCES = 8 };

/* `file` need not have any DWARF. It and `folders` must outlast the result. `path` is the binary's.
 */
struct units *units_new(struct elf_file *file, const char *path, char *const *folders);
void units_free(struct units *units);

/* Fills in a unit's indexes, once. */
struct unit *unit_index(struct units *units, const struct unit *unit);

bool unit_entry(const struct unit *unit, const void *address, Dwarf_Die *entry);

/* Moves to the function, type or namespace around an entry, if there is one. */
bool go_to_scope(struct units *units, Dwarf_Die *entry);
bool tag_names_a_scope(int tag);

struct range_walk {
    uint64_t start;
    uint64_t end;
    uint64_t base;
    ptrdiff_t next;
};

/* Moves a zeroed walk through the ranges of an entry's code. */
bool range_walk_on(struct range_walk *walk, const struct unit *unit, Dwarf_Die *entry);

/* These two return NULL if the unit does not say. */
const struct line_table *unit_lines(struct units *units, struct unit *unit);
const char *unit_file(struct units *units, struct unit *unit, uint64_t index);
