/* Phases by function. Nothing sees a function's entry or return, so a thread is taken to be in the
 * phases of its latest allocation's stack. That loses no peak, since only an allocation makes one.
 *
 * For the same reason such a phase's highs come only from its own allocations: while it seems to be
 * open, its thread may long have left it. The arena must not be stale.
 */
#pragma once

#include "stats/count/arena.h"

/* Before an allocation whose nest is not the thread's. It may be NULL. */
void function_phases_move(struct arena *arena, const struct phase_nest *nest);

/* After each allocation inside a nest has been counted. */
void function_phases_note_high(struct arena *arena);
