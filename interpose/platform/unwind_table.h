/* What a file's unwind tables say about one instruction. */
#pragma once

#include "interpose/platform/recipes.h"
#include "stats/host/scratch.h"

/* False if the table does not cover `instruction`. The outermost frame's address, like any value
 * that is lost, has the base OTHER_REGISTER. One thread at a time, always with the same `memory`.
 */
bool unwind_table_read(const struct unwind_table *table, uintptr_t instruction,
                       struct scratch *memory, struct caller_recipes *caller);

/* The same by libunwind alone, which is otherwise asked only about unusual rows. */
bool unwind_table_ask_libunwind(const struct unwind_table *table, uintptr_t instruction,
                                struct scratch *memory, struct caller_recipes *caller);
