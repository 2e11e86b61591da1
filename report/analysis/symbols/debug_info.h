/* Files, lines and inlined calls, from a module's DWARF. */
#pragma once

#include "report/analysis/symbols/code_ranges.h"
#include "report/analysis/symbols/elf_file.h"
#include "stats/profile/sites.h"

struct debug_info;

/* The first three are as for units_new. Names and paths that are made go in `texts`. */
struct debug_info *debug_info_new(struct elf_file *file, const char *path, char *const *folders,
                                  GStringChunk *texts);
void debug_info_free(struct debug_info *info);

/* NULL, or why the lookups so far gave less than the compiler wrote. It follows the binary's path.
 */
const char *debug_info_fault(const struct debug_info *info);

struct code_place {
    uint64_t address;
    uint64_t start;       /* of the symbol that holds it, or 0 */
    const char *function; /* which one is meant, of several that were folded; or NULL */
};

/* Fills an empty array with source_lines, innermost inline first, if the place is described. */
void debug_info_lines_at(struct debug_info *info, struct code_place place, GArray *lines);

/* The names of the functions that begin at `start`, as an array of copies, or NULL unless there are
 * several. */
GPtrArray *debug_info_folded_at(struct debug_info *info, uint64_t start);

/* The function that the source calls with the instruction at the place, or NULL. */
const char *debug_info_callee_at(struct debug_info *info, struct code_place place);

/* Visits the code of every inlined call, the outer ones first. */
void debug_info_visit_inlined(struct debug_info *info, code_visitor *visit, void *context);
