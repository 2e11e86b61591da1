/* Counting a small block: a few additions. It needs an arena that is not stale. A call that passes
 * a threshold goes through counting.h, which adds the block in the same way. */
#pragma once

#include "stats/count/arena.h"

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

static inline void arena_add_allocation(struct arena *arena, struct account *account,
                                        struct small_size size)
{
    arena->meters.allocated = meter_after(arena->meters.allocated, size.bytes);
    arena->stored->counts.allocations[size.size_class]++;
    balance_allocate(&account->balance, (struct amount){1, (int64_t)size.bytes},
                     arena->peak_number);
}

/* A new high must have been noted. */
static inline void arena_add_free(struct arena *arena, struct account *account,
                                  struct small_size size, bool is_temporary)
{
    arena->meters.freed = meter_after(arena->meters.freed, size.bytes);
    arena->stored->counts.frees[size.size_class]++;
    account->temporaries += is_temporary;
    balance_free(&account->balance, (struct amount){1, (int64_t)size.bytes}, arena->peak_number);
}

/* A block is taken to hold what its class does. This adds the difference, if the allocator has
 * other classes, to the thread's extra_allocated_bytes or extra_freed_bytes. */
static inline void arena_add_rounding(int64_t *extra_bytes, size_t size_class, size_t usable_bytes)
{
    *extra_bytes += (int64_t)usable_bytes - size_class_usable_bytes(size_class);
}
