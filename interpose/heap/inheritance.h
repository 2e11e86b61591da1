/* What a forked child holds of its parent's heap. The parent's record goes on changing, and reading
 * every stamp would stall the child, so it is summed from the threads' private counters. */
#pragma once

#include "stats/count/start.h"

/* In the parent, inside the shim, just before it forks; and once it has. */
void inheritance_prepare(void);
void inheritance_forget(void);

/* In the child, once, before its own record starts. */
void inheritance_take(const struct record *parent, struct record_start *start);
