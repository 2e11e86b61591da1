/* The pages that the private jemalloc keeps for reuse. It gives them back by a clock that only runs
 * while it is being called, so they are bounded here, for the process as a whole. */
#pragma once

#include "stats/basics.h"

/* Gives them all back if they are past the bound. `freed_bytes` is the size of a block that has
 * just been freed. Unless `expects_reuse`, the bound is small. */
void jemalloc_bound_dirty_pages(size_t freed_bytes, bool expects_reuse);

/* Returns whether there were any. */
bool jemalloc_purge(void);
