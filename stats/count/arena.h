/* An arena: one thread's way into the record. Only that thread calls these, unless one says so.
 *
 * Most calls only move a meter of the current account, between marks (arena_quick.h). Passing a
 * mark is the only way to meet a peak, a step, a limit, a sample or a tick.
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/count/scopes.h"

enum { FIRST_ACCOUNTS = 128, RECENT_BIRTHPLACES = 64, ESCAPE_REPORT_BYTES = 4096 };

/* Each is a reading of the current account's meters, and so moves when anything else is counted. */
struct marks {
    int64_t ceiling; /* balance: an allocation past it must be published */
    int64_t floor;   /* balance: a free past it must be published */
    int64_t crest;   /* balance: a free from above it ends a new high, which must be noted first */
    int64_t sample;  /* bytes allocated: the block that reaches it is sampled */
    struct meters tick; /* a call that finds its meter there is a tick */
};

struct arena {
    struct account *account; /* with `origin` */
    struct stored_arena *stored;
    struct marks marks;
    struct tally elsewhere; /* all that this thread did that is not on account->meters */

    int64_t peak_number;
    struct account **accounts; /* by origin; changed under the record's lock */
    uint32_t account_capacity;
    uint32_t origin;                       /* of new blocks */
    int64_t held_offset_bytes[SIZE_KINDS]; /* see held_bytes() */

    struct record *record;
    uint32_t row;
    bool alone; /* no other thread has drift */
    int64_t generation;
    int64_t epoch; /* changed under the record's lock */
    int64_t step_bytes;
    int64_t time_ns;        /* its latest reading of the clock */
    struct level published; /* its net, when it last published */
    uint64_t random;        /* for the gaps between ticks */
    struct birthplace place;
    struct recent_birthplace {
        struct birthplace place;
        struct account *account; /* NULL: none */
    } recent[RECENT_BIRTHPLACES];
    struct account *first_accounts[FIRST_ACCOUNTS];
    struct scopes scopes;
};

/* All that this thread has allocated and freed. */
static inline struct tally arena_tally(const struct arena *arena)
{
    struct tally tally = meters_tally(arena->account->meters);
    tally_add(&tally, arena->elsewhere);
    return tally;
}

/* Bytes allocated less bytes freed by this thread. */
static inline int64_t arena_net_bytes(const struct arena *arena)
{
    return meters_balance(arena->account->meters) + tally_level(&arena->elsewhere).bytes;
}

/* The balance that the meters will show when the thread's net bytes are these. */
static inline int64_t arena_mark_at(const struct arena *arena, int64_t net_bytes)
{
    return net_bytes - tally_level(&arena->elsewhere).bytes;
}

/* Adds to the thread's tally without moving a meter. The marks come closer by as much. */
static inline void arena_add_elsewhere(struct arena *arena, struct tally change)
{
    int64_t bytes = tally_level(&change).bytes;
    tally_add(&arena->elsewhere, change);
    arena->marks.ceiling -= bytes;
    arena->marks.floor -= bytes;
    arena->marks.crest -= bytes;
    arena->marks.sample -= change.allocated_bytes;
    arena->marks.tick.allocated -= change.allocations * METER_CALL;
    arena->marks.tick.freed -= change.frees * METER_CALL;
}

/* Makes `account` the current one. Its meters may need room afterwards. */
static inline void arena_move_to(struct arena *arena, struct account *account)
{
    arena_add_elsewhere(arena, meters_difference(arena->account->meters, account->meters));
    arena->account = account;
    arena->origin = account->origin;
    account_catch_up(account, arena->peak_number);
}

static inline bool same_place(struct birthplace a, struct birthplace b)
{
    return a.phase == b.phase && a.tag == b.tag;
}

static inline struct recent_birthplace *arena_recent_for(struct arena *arena,
                                                         struct birthplace place)
{
    return &arena->recent[(place.phase * 9U + place.tag) % RECENT_BIRTHPLACES];
}

/* How many more bytes the thread allocates until one is sampled. */
static inline int64_t arena_bytes_to_sample(const struct arena *arena)
{
    return arena->marks.sample - meter_bytes(arena->account->meters.allocated);
}

static inline void arena_sample_after(struct arena *arena, int64_t bytes)
{
    arena->marks.sample = meter_bytes(arena->account->meters.allocated) + bytes;
}

static inline bool arena_tick_is_due(const struct arena *arena, enum pause_call call)
{
    const struct meters *meters = &arena->account->meters;
    return call == PAUSE_FREE ? meters->freed >= arena->marks.tick.freed
                              : meters->allocated >= arena->marks.tick.allocated;
}

/* realloc is counted as a free too, but is no nearer to timing one. */
static inline void arena_put_off_free_tick(struct arena *arena)
{
    arena->marks.tick.freed += METER_CALL;
}

static inline bool arena_stays_under_ceiling(const struct arena *arena, size_t size)
{
    struct meters after = arena->account->meters;
    after.allocated = meter_after(after.allocated, size);
    return meters_balance(after) <= arena->marks.ceiling;
}

static inline bool arena_stays_over_floor(const struct arena *arena, size_t size)
{
    return meters_balance(arena->account->meters) - (int64_t)size >= arena->marks.floor;
}

static inline bool arena_is_above_crest(const struct arena *arena)
{
    return meters_balance(arena->account->meters) > arena->marks.crest;
}

static inline bool arena_reaches_sample(const struct arena *arena, size_t size)
{
    return meter_bytes(meter_after(arena->account->meters.allocated, size)) >= arena->marks.sample;
}
