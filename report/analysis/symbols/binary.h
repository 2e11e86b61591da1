/* One executable or library on disk, and what its symbols and debug information say. */
#pragma once

#include "stats/profile/sites.h"

#include <glib.h>

struct binary;

/* Never NULL: a binary that cannot be used has a fault, and names nothing. It is also sought
 * among the files of the running process `pid`, unless that is 0. */
struct binary *binary_open(const struct module_row *module, pid_t pid);
void binary_close(struct binary *binary);

/* NULL, or the words that follow the path in a sentence, such as "was rebuilt after the run". */
const char *binary_fault(const struct binary *binary);

/* Fills in where the module has its code, if that is known. */
void binary_locate_code(const struct binary *binary, struct module_row *module);

/* The source_lines of the code at `address`, as linked, innermost inline first. Empty when no
 * symbol covers it. The binary owns the result. */
const GArray *binary_lines_at(struct binary *binary, uint64_t address);
