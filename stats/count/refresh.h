/* Keeping an arena's birthplace, and its view of the process, up to date. */
#pragma once

#include "stats/count/counting.h"
#include "stats/count/task_highs.h"

/* Catches up with the phase, epoch, peak and requests of the process. An arena is stale, and needs
 * this before any other call, when its generation is not the record's. */
void arena_refresh(struct arena *arena);

/* Points `place` at the current phase and tag. */
static inline void arena_choose_place(struct arena *arena)
{
    if (unlikely(arena->scopes.task_depth > 0))
        tasks_charge_change(arena);
    arena->place =
        scopes_birthplace(&arena->scopes, shared_read(&arena->record->header->history.phase));
}
