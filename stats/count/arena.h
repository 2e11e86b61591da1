/* An arena: one thread's way into the record. Only that thread uses it, unless a function says so.
 *
 * Most calls only move an account and one of the arena's meters (quick.h). Passing a threshold is
 * the only way to meet a peak, a publication, a limit, a sample or a tick.
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/count/meter.h"
#include "stats/count/scopes.h"

enum { ESCAPE_SLOTS = 8, ESCAPE_REPORT_BYTES = 4096 };

/* Each is a reading of the meters. */
struct thresholds {
    int64_t ceiling; /* balance: an allocation past it must be published */
    int64_t floor;   /* balance: a free past it must be published */
    int64_t high;    /* balance: a free from above it ends a new high, which must be noted first */
    int64_t sample;  /* bytes allocated: the block that reaches it is sampled */
    struct meters tick; /* a call that finds its meter there is a tick: it is timed */
};

struct arena {
    struct meters meters; /* of small blocks, on top of `carried` */
    struct thresholds thresholds;
    struct stored_arena *stored;
    int64_t peak_number;
    uintptr_t quick_owner; /* its owner_tag, unless every free must be looked at */
    struct birthplace place;

    struct tally carried;
    int64_t held_offset_bytes[SIZE_KINDS]; /* see held_bytes() */
    struct record *record;
    uint32_t row;
    bool alone; /* no other thread has an allowance */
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
};

static inline bool arena_holds(const struct arena *arena, const struct account *account)
{
    return account && shared_read(&account->arena) == arena->row;
}

/* All that this thread has allocated and freed. */
static inline struct tally arena_tally(const struct arena *arena)
{
    struct tally tally = meters_tally(arena->meters);
    tally_add(&tally, arena->carried);
    return tally;
}

/* Bytes allocated less bytes freed by this thread. */
static inline int64_t arena_net_bytes(const struct arena *arena)
{
    return meters_balance(arena->meters) + tally_level(&arena->carried).bytes;
}

/* The balance that the meters will show when the thread's net bytes are these. */
static inline int64_t arena_balance_at(const struct arena *arena, int64_t net_bytes)
{
    return net_bytes - tally_level(&arena->carried).bytes;
}

static inline bool arena_tick_is_due(const struct arena *arena, enum pause_call call)
{
    const struct meters *meters = &arena->meters;
    return call == PAUSE_FREE ? meters->freed >= arena->thresholds.tick.freed
                              : meters->allocated >= arena->thresholds.tick.allocated;
}

/* realloc is counted as a free too, but is no nearer to timing one. */
static inline void arena_put_off_free_tick(struct arena *arena)
{
    arena->thresholds.tick.freed += METER_CALL;
}

/* For a small block, as are the next three. */
static inline bool arena_stays_under_ceiling(const struct arena *arena, size_t size)
{
    return (int32_t)(uint32_t)(meter_after(arena->meters.allocated, size) - arena->meters.freed) <=
           arena->thresholds.ceiling;
}

static inline bool arena_stays_over_floor(const struct arena *arena, size_t size)
{
    return meters_balance(arena->meters) - (int64_t)size >= arena->thresholds.floor;
}

static inline bool arena_is_at_new_high(const struct arena *arena)
{
    return meters_balance(arena->meters) > arena->thresholds.high;
}

static inline bool arena_reaches_sample(const struct arena *arena, size_t size)
{
    return meter_bytes(meter_after(arena->meters.allocated, size)) >= arena->thresholds.sample;
}

/* How many more bytes the thread allocates until one is sampled. */
static inline int64_t arena_bytes_to_sample(const struct arena *arena)
{
    return arena->thresholds.sample - meter_bytes(arena->meters.allocated);
}

static inline void arena_sample_after(struct arena *arena, int64_t bytes)
{
    arena->thresholds.sample = meter_bytes(arena->meters.allocated) + bytes;
}
