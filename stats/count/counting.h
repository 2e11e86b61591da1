/* Counting a call the long way, and everything that passing a mark leads to. */
#pragma once

#include "stats/count/arena.h"

/* Count any call. The new block's origin is arena->origin. */
void arena_count_allocation(struct arena *arena, size_t size, size_t usable_bytes);
void arena_count_free(struct arena *arena, uint32_t origin, size_t size, size_t usable_bytes);
void arena_count_failure(struct arena *arena);

/* Publishes the thread's drift, and returns the footprint as it then is. */
struct moment arena_publish(struct arena *arena);

/* For a call that is a tick, before it is counted. Lets the timeline move on even though the
 * footprint is steady, keeps the meters from filling, and draws the gap to the next such call. */
void arena_tick(struct arena *arena, enum pause_call call, int64_t time_ns);

/* The gaps are random, so that ticks do not fall in step with the allocator's own rhythms. */
void arena_draw_tick(struct arena *arena, enum pause_call call);

/* Notes the present level in every high that it beats. Takes no lock. */
void arena_note_crest(struct arena *arena);

/* Sets the ceiling, the floor and the crest. */
void arena_set_marks(struct arena *arena);

/* The footprint as well as this thread knows it: exactly, when it is alone. */
int64_t arena_sees_bytes(const struct arena *arena);

void arena_carry_meters_over(struct arena *arena);

/* At each tick, and on coming to an account: every tick may have fallen on another. */
static inline void arena_keep_room_in_meters(struct arena *arena)
{
    if (unlikely(meters_are_half_full(arena->account->meters)))
        arena_carry_meters_over(arena);
}
