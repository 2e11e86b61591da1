/* One executable or library on disk, and what its symbols and debug information say. */
#pragma once

#include "report/analysis/symbols/code_ranges.h"
#include "stats/profile/sites.h"

#include <glib.h>

struct binary;

/* Equal for rows that name one file. The caller frees it. */
char *module_key(const struct module_row *module);

/* Never NULL: a binary that cannot be used has a fault, and names nothing. It is also sought
 * among the files of the running process `pid`, unless that is 0. */
struct binary *binary_open(const struct module_row *module, pid_t pid);
void binary_close(struct binary *binary);

/* NULL, or the words that follow the path in a sentence, such as "was rebuilt after the run". */
const char *binary_fault(const struct binary *binary);

/* The same for debug information that the lookups so far needed, and could not have. */
const char *binary_debug_fault(const struct binary *binary);

/* Without a fault: why it has code with no name, and what would help, as words of the same kind. */
const char *binary_why_unnamed(struct binary *binary);

/* Fills in where the module has its code, if that is known. */
void binary_locate_code(const struct binary *binary, struct module_row *module);

/* Copies bytes of its file, and returns how many it has. */
size_t binary_read(const struct binary *binary, uint64_t offset, void *bytes, size_t count);

/* The source_lines of the code at `address`, as linked, innermost inline first. Empty when no
 * symbol covers it. The binary owns the result. */
const GArray *binary_lines_at(struct binary *binary, uint64_t address);

/* The function that the source calls at `address`, or NULL. The binary owns the result. */
const char *binary_callee_at(struct binary *binary, uint64_t address);

/* The source_lines of folded code, when it was called as `callee`. NULL if it is no such
 * function's. The caller frees the array. */
GArray *binary_lines_as(struct binary *binary, uint64_t address, const char *callee);

/* Visits the code of every function, and then of every inlined copy, the outer ones first. */
void binary_visit_code(struct binary *binary, code_visitor *visit, void *context);
