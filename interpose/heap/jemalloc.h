/* The private jemalloc, with the native allocator beside it.
 *
 * It must be no worse for the program than its own. So the largest blocks are the native
 * allocator's, which maps and moves them without a copy; and once jemalloc has given way, all new
 * ones are.
 */
#pragma once

#include "interpose/heap/allocator.h"

/* Starts it, and makes `native` its description. False, with nothing changed, if that fails. It
 * gives way when memory runs out, or when `may_grow`, unless that is NULL, says no. */
bool jemalloc_take_over(struct allocator *native, bool (*may_grow)(void));

/* Whether the calling thread may call it. If not, it has given way, or the thread is exiting. The
 * thread is inside the shim, on a stack with room. */
bool jemalloc_is_usable(void);
