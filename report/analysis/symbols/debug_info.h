/* Files, lines and inlined calls, from a module's DWARF.
 *
 * It keeps indexes of its own. libdw finds a unit only through .debug_aranges, which clang leaves
 * out, and walks the whole unit for each address.
 */
#pragma once

#include "report/analysis/symbols/code_ranges.h"
#include "stats/profile/sites.h"

#include <elfutils/libdwfl.h>
#include <glib.h>

struct debug_info;

/* The module need not have any. Names and paths that are made go in `texts`. */
struct debug_info *debug_info_new(Dwfl_Module *module, GStringChunk *texts);
void debug_info_free(struct debug_info *info);

/* Fills an empty array with source_lines, innermost inline first, if the address is described. */
void debug_info_lines_at(struct debug_info *info, uint64_t address, GArray *lines);

/* Visits the code of every inlined call, the outer ones first. */
void debug_info_visit_inlined(struct debug_info *info, code_visitor *visit, void *context);
