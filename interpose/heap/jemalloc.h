/* The private jemalloc, with the native allocator beside it.
 *
 * It must be no worse for the program than its own. So the largest blocks are the native
 * allocator's, which maps and moves them without a copy; and once jemalloc has given way, all new
 * ones are.
 */
#pragma once

#include "interpose/heap/allocator.h"

/* Starts it, and makes `native` its description. False, with nothing changed, if that fails. If
 * `should_give_way` is not NULL, it is asked whenever jemalloc has mapped more. */
bool jemalloc_take_over(struct allocator *native, bool (*should_give_way)(void));

/* Whether the calling thread may call it. If not, it has given way. The thread is inside the shim,
 * on a stack with room. */
bool jemalloc_is_usable(void);
