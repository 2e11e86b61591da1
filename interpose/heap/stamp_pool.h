/* Memory for the pages' arrays of stamps. It goes back to the kernel as they do.
 *
 * An array is whole cache lines, so that threads with pages of their own share none. Callers take
 * turns. A forked child starts a pool of its own, since its parent's may have been in mid-change.
 */
#pragma once

#include "stats/basics.h"

/* Zeroed, and at most a page. NULL without memory. */
void *stamp_pool_take(size_t bytes);

/* A reader that is a moment late may still look at it: it is never unmapped. */
void stamp_pool_give_back(void *array);
