/* Counting a call the quick way: a few comparisons with the marks, and two additions.
 *
 * It needs an arena that is not stale, and a block of 1 to SMALL_MAX_BYTES that fills exactly its
 * size class. A call that passes any mark but the crest is counted by counting.c instead.
 */
#pragma once

#include "stats/count/counting.h"

static inline bool arena_can_allocate_quickly(const struct arena *arena, size_t size)
{
    return likely(!arena_tick_is_due(arena, PAUSE_ALLOCATE)) &&
           likely(arena_stays_under_ceiling(arena, size));
}

static inline bool arena_can_free_quickly(const struct arena *arena, size_t size)
{
    return likely(!arena_tick_is_due(arena, PAUSE_FREE)) &&
           likely(arena_stays_over_floor(arena, size));
}

static inline void arena_allocate_quickly(struct arena *arena, struct small_size size)
{
    struct meters *meters = &arena->account->meters;
    meters->allocated = meter_after(meters->allocated, size.bytes);
    arena->stored->counts.allocations[size.size_class]++;
}

/* For a block of arena->origin, at or below the crest. */
static inline void arena_free_quickly(struct arena *arena, struct small_size size)
{
    struct meters *meters = &arena->account->meters;
    meters->freed = meter_after(meters->freed, size.bytes);
    arena->stored->counts.frees[size.size_class]++;
}

/* The same for a block of any other origin. False, with nothing done, if it needs the long way. */
static inline bool arena_try_free_elsewhere(struct arena *arena, uint32_t origin,
                                            struct small_size size)
{
    struct account *account = origin < arena->account_capacity ? arena->accounts[origin] : NULL;
    if (!account || arena->scopes.task_depth > 0)
        return false;
    int64_t bytes = (int64_t)size.bytes;
    if (account->foreign) {
        if (account_unreported_bytes(account) + bytes > ESCAPE_REPORT_BYTES)
            return false;
        /* What this thread holds stays level while its net falls. */
        arena->held_offset_bytes[SMALL] += bytes;
        arena->marks.crest -= bytes;
    }
    account_catch_up(account, arena->peak_number);
    arena_add_elsewhere(arena, (struct tally){.frees = 1, .freed_bytes = bytes});
    arena->stored->counts.frees[size.size_class]++;
    struct tally *tally = &account->tallies[SMALL];
    tally->freed_bytes += bytes;
    shared_write(&tally->frees, tally->frees + 1);
    return true;
}

/* For a block of any origin. False, with the block not counted, if it needs the long way. */
static inline __attribute__((always_inline)) bool
arena_try_count_free(struct arena *arena, uint32_t origin, struct small_size size)
{
    if (unlikely(!arena_can_free_quickly(arena, size.bytes)))
        return false;
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    if (origin != arena->origin)
        return arena_try_free_elsewhere(arena, origin, size);
    arena_free_quickly(arena, size);
    return true;
}
