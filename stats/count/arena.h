/* An arena: one thread's way into the record. Only that thread uses it, unless a function says so.
 *
 * Most calls only add to an account and count down (quick.h). A countdown's end is the only
 * way to meet a peak, a publication, a limit, a sample or a tick.
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/count/scopes.h"

enum { ESCAPE_SLOTS = 8, ESCAPE_REPORT_BYTES = 4096 };

/* A countdown is also a count: what has been spent is `end` less `left`. */
struct countdown {
    int64_t left;
    int64_t end;
};

/* The thread's net bytes are a countdown to its ceiling, which frees wind back. */
struct thresholds {
    struct countdown net;       /* an allocation that takes it below 0 must be published */
    int64_t left_at_floor;      /* a free that takes it above this must be published */
    int64_t left_at_high;       /* a free from below this ends a new high, which is noted first */
    struct countdown allocated; /* bytes: the block that takes it below 0 is sampled */
    struct countdown calls[2];  /* by enum pause_call: the call that finds it at 0 is timed */
};

/* What its countdowns have spent, and `large`, go on from one thread to the next. They are in
 * private memory, so in a forked child they still add up to the heap as it was at the fork. */
struct arena {
    struct thresholds thresholds;
    struct stored_arena *stored;
    int64_t peak_number;
    uintptr_t quick_owner; /* its owner_tag, unless every free must be looked at */
    struct owners owners;
    struct birthplace place;

    int64_t held_offset_bytes[SIZE_KINDS]; /* see held_bytes() */
    struct record *record;
    uint32_t row;
    bool alone;       /* no other thread has an allowance */
    bool is_resizing; /* the free that is being counted is half of a realloc, and so no fall */
    int64_t generation;
    int64_t epoch; /* changed under the record's lock */
    int64_t allowance_bytes;
    int64_t time_ns;        /* its latest reading of the clock */
    struct level published; /* its net, when it last published */
    uint64_t random;        /* for the gaps between ticks */
    uint32_t foreign_accounts;
    /* Small bytes that it has freed of other threads' blocks, and not yet told them of. */
    struct escape {
        uint32_t owner;
        int32_t bytes;
    } escapes[ESCAPE_SLOTS];
    struct scopes scopes;

    /* By birth_key for new blocks, else by origin plus one. Changed under the record's lock. A
     * sweep does not clear it, so each is checked: see arena_holds. Kept for the next thread. */
    struct number_map accounts;
    struct level large; /* its net of large blocks */
};

static inline bool arena_holds(const struct arena *arena, const struct account *account)
{
    return account && shared_read(&account->arena) == arena->row;
}

static inline int64_t countdown_spent(struct countdown countdown)
{
    return countdown.end - countdown.left;
}

static inline void countdown_restart(struct countdown *countdown, int64_t left)
{
    /* In one store, since another thread may fork between two. */
    typedef int64_t pair __attribute__((vector_size(sizeof *countdown), aligned(8), may_alias));
    *(volatile pair *)countdown = (pair){left, countdown_spent(*countdown) + left};
}

/* Bytes allocated less bytes freed by this thread. */
static inline int64_t arena_net_bytes(const struct arena *arena)
{
    return countdown_spent(arena->thresholds.net);
}

/* All that was allocated and freed through this arena. */
static inline struct tally arena_tally(const struct arena *arena)
{
    const struct thresholds *thresholds = &arena->thresholds;
    int64_t allocated_bytes = countdown_spent(thresholds->allocated);
    return (struct tally){countdown_spent(thresholds->calls[PAUSE_ALLOCATE]), allocated_bytes,
                          countdown_spent(thresholds->calls[PAUSE_FREE]),
                          allocated_bytes - arena_net_bytes(arena)};
}

static inline void arena_lower_ceiling(struct arena *arena, int64_t net_bytes)
{
    struct thresholds *thresholds = &arena->thresholds;
    int64_t drop = larger(thresholds->net.end - net_bytes, 0);
    countdown_restart(&thresholds->net, thresholds->net.left - drop);
    thresholds->left_at_floor -= drop;
    thresholds->left_at_high -= drop;
}

static inline void arena_lower_high(struct arena *arena, int64_t net_bytes)
{
    struct thresholds *thresholds = &arena->thresholds;
    thresholds->left_at_high = larger(thresholds->left_at_high, thresholds->net.end - net_bytes);
}

static inline bool arena_tick_is_due(const struct arena *arena, enum pause_call call)
{
    return arena->thresholds.calls[call].left <= 0;
}

/* realloc is counted as a free too, but is no nearer to timing one. */
static inline void arena_put_off_free_tick(struct arena *arena)
{
    arena->thresholds.calls[PAUSE_FREE].left++;
    arena->thresholds.calls[PAUSE_FREE].end++;
}

static inline bool arena_stays_under_ceiling(const struct arena *arena, size_t size)
{
    return (int64_t)size <= arena->thresholds.net.left;
}

static inline bool arena_stays_over_floor(const struct arena *arena, size_t size)
{
    return arena->thresholds.net.left + (int64_t)size <= arena->thresholds.left_at_floor;
}

static inline bool arena_is_at_new_high(const struct arena *arena)
{
    return arena->thresholds.net.left < arena->thresholds.left_at_high;
}

/* How many more bytes the thread allocates until one is sampled. */
static inline int64_t arena_bytes_to_sample(const struct arena *arena)
{
    return arena->thresholds.allocated.left + 1;
}

static inline void arena_sample_after(struct arena *arena, int64_t bytes)
{
    countdown_restart(&arena->thresholds.allocated, bytes - 1);
}

static inline bool arena_reaches_sample(const struct arena *arena, size_t size)
{
    return (int64_t)size > arena->thresholds.allocated.left;
}
