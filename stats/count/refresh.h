/* Keeping an arena's origin, and its view of the process, up to date. */
#pragma once

#include "stats/count/counting.h"

/* Catches up with the phase, epoch, peak and requests of the process. An arena is stale, and needs
 * this before any other call, when its generation is not the record's. */
void arena_refresh(struct arena *arena);

/* Points `origin` and `account` at the current phase and tag. */
void arena_choose_origin(struct arena *arena);
