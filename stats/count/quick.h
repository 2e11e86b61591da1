/* Counting a block: a few additions. It needs an arena that is not stale. A call that ends a
 * countdown goes through counting.h, which adds the block in the same way. */
#pragma once

#include "stats/count/arena.h"

static inline bool arena_can_free_quickly(const struct arena *arena, size_t size)
{
    return likely(!arena_tick_is_due(arena, PAUSE_FREE)) &&
           likely(arena_stays_over_floor(arena, size));
}

/* Counting an allocation is one of these two, and then arena_add_allocation. */
static inline void arena_count_down(struct arena *arena, size_t size)
{
    arena->thresholds.net.left -= (int64_t)size;
    arena->thresholds.allocated.left -= (int64_t)size;
    arena->thresholds.calls[PAUSE_ALLOCATE].left--;
}

/* False, with nothing done, if a countdown would end. It is quicker to undo that than to ask first.
 */
static inline __attribute__((always_inline)) bool arena_try_count_down(struct arena *arena,
                                                                       size_t size)
{
    struct thresholds *thresholds = &arena->thresholds;
    if (likely((thresholds->net.left -= (int64_t)size) >= 0)) {
        if (likely((thresholds->allocated.left -= (int64_t)size) >= 0)) {
            if (likely(--thresholds->calls[PAUSE_ALLOCATE].left >= 0))
                return true;
            forget_loaded_values();
            thresholds->calls[PAUSE_ALLOCATE].left++;
        }
        forget_loaded_values();
        thresholds->allocated.left += (int64_t)size;
    }
    forget_loaded_values();
    thresholds->net.left += (int64_t)size;
    return false;
}

static inline void arena_add_allocation(struct arena *arena, struct account *account, size_t size,
                                        size_t size_class)
{
    arena->stored->counts.allocations[size_class]++;
    balance_allocate(&account->balance, (struct amount){1, (int64_t)size}, arena->peak_number);
}

/* A new high must have been noted. */
static inline void arena_add_free(struct arena *arena, struct account *account, size_t size,
                                  size_t size_class, bool is_temporary)
{
    arena->thresholds.net.left += (int64_t)size;
    arena->thresholds.calls[PAUSE_FREE].left--;
    arena->stored->counts.frees[size_class]++;
    if (is_temporary)
        account->temporaries++;
    balance_free(&account->balance, (struct amount){1, (int64_t)size}, arena->peak_number);
}

/* A block is taken to hold what its class does. This adds the difference, if the allocator has
 * other classes, to the thread's extra_allocated_bytes or extra_freed_bytes. */
static inline void arena_add_rounding(int64_t *extra_bytes, size_t size_class, size_t usable_bytes)
{
    *extra_bytes += (int64_t)usable_bytes - size_class_usable_bytes(size_class);
}
