/* The rows that compilers write for ordinary functions, read straight from the unwind table.
 * libunwind takes ten times as long for one, which is most of what a short process pays. */
#pragma once

#include "interpose/platform/recipes.h"

/* Gives what libunwind would. False for any row that is unusual, damaged or absent. The table has
 * the sorted header. */
bool plain_row_read(const struct unwind_table *table, uintptr_t instruction,
                    struct caller_recipes *caller);
