/* An arena: one thread's way into the record. Only that thread calls these, unless one says so.
 *
 * Most calls fit between three thresholds on the thread's net bytes, and are counted by the inline
 * functions at the end. Crossing one is the only way to meet a peak, a step or a limit:
 *
 *   ceiling  an allocation past it must be published
 *   floor    a free past it must be published
 *   crest    a free from above it ends a new high of something, which must be noted first
 */
#pragma once

#include "stats/count/ledger.h"
#include "stats/count/scopes.h"

enum { FIRST_ACCOUNTS = 128, RECENT_BIRTHPLACES = 64, ESCAPE_REPORT_BYTES = 4096 };

struct arena {
    int64_t net_bytes; /* allocated less freed by this thread */
    int64_t ceiling;
    int64_t floor;
    int64_t crest;
    struct account *account; /* with `origin` */
    struct stored_arena *stored;

    int64_t peak_number;
    struct account **accounts; /* by origin; changed under the record's lock */
    uint32_t account_capacity;
    uint32_t origin;                       /* of new blocks */
    struct tally elsewhere;                /* all that this thread did, but for account->small */
    int64_t held_offset_bytes[SIZE_KINDS]; /* see held_bytes() */

    struct record *record;
    uint32_t row;
    bool alone; /* no other thread has drift */
    int64_t generation;
    int64_t epoch; /* changed under the record's lock */
    int64_t step_bytes;
    int64_t time_ns;        /* its latest reading of the clock */
    struct level published; /* its net, when it last published */
    struct birthplace place;
    struct recent_birthplace {
        struct birthplace place;
        uint32_t origin; /* 0: none, as no thread allocates into INHERITED_ORIGIN */
    } recent[RECENT_BIRTHPLACES];
    struct account *first_accounts[FIRST_ACCOUNTS];
    struct scopes scopes;
};

/* Makes `arena` a new thread's. False without memory. */
bool arena_open(struct arena *arena, struct record *record, const char *name);

/* The thread is ending. Its phases end, and any later call is published at once. */
void arena_retire(struct arena *arena);

/* The thread is gone; any thread may call this. Its figures stay under its name. */
void arena_close(struct arena *arena);

/* Any thread may call this. Blocks that the thread has already allocated take the new name too. */
void arena_rename(struct arena *arena, const char *name);

/* Catches up with the phase, epoch, peak and requests of the process. An arena is stale, and needs
 * this before any other call, when its generation is not the record's. */
void arena_refresh(struct arena *arena);

/* Points `origin` and `account` at the current phase and tag. */
void arena_choose_origin(struct arena *arena);

/* The same, when only the tag has changed. */
void arena_choose_tag(struct arena *arena, uint16_t tag);

void arena_release_accounts(struct arena *arena);

/* Publishes the thread's drift, and returns the footprint as it then is. */
struct moment arena_publish(struct arena *arena);

/* Lets the timeline move on even though the footprint is steady. */
void arena_tick(struct arena *arena);

/* Notes the present level in every high that it beats. Takes no lock. */
void arena_note_crest(struct arena *arena);

/* Sets the three thresholds. */
void arena_aim(struct arena *arena);

/* The footprint as well as this thread knows it: exactly, when it is alone. */
int64_t arena_sees_bytes(const struct arena *arena);

/* Count any call. The new block's origin is arena->origin. */
void arena_count_allocation(struct arena *arena, size_t size, size_t usable_bytes);
void arena_count_free(struct arena *arena, uint32_t origin, size_t size, size_t usable_bytes);
void arena_count_failure(struct arena *arena);

/* All that this thread has allocated and freed. */
static inline struct tally arena_tally(const struct arena *arena)
{
    struct tally tally = arena->elsewhere;
    const struct tally *current = &arena->account->small;
    return (struct tally){tally.allocations + current->allocations,
                          tally.allocated_bytes + current->allocated_bytes,
                          tally.frees + current->frees, tally.freed_bytes + current->freed_bytes};
}

/* The quick ways need an arena that is not stale, and a block of 1 to SMALL_MAX_BYTES that fills
 * exactly its size class. */

static inline bool arena_can_allocate_quickly(const struct arena *arena, size_t size)
{
    return arena->net_bytes + (int64_t)size <= arena->ceiling;
}

static inline void arena_allocate_quickly(struct arena *arena, size_t size)
{
    arena->net_bytes += (int64_t)size;
    arena->account->small.allocations++;
    arena->account->small.allocated_bytes += (int64_t)size;
    arena->stored->counts.allocations[small_class_of(size)]++;
}

static inline bool arena_is_above_crest(const struct arena *arena)
{
    return arena->net_bytes > arena->crest;
}

static inline bool arena_can_free_quickly(const struct arena *arena, size_t size)
{
    return arena->net_bytes - (int64_t)size >= arena->floor;
}

/* For a block of arena->origin, at or below the crest. */
static inline void arena_free_quickly(struct arena *arena, size_t size)
{
    arena->net_bytes -= (int64_t)size;
    arena->account->small.frees++;
    arena->account->small.freed_bytes += (int64_t)size;
    arena->stored->counts.frees[small_class_of(size)]++;
}

/* The same for a block of any other origin. False, with nothing done, if it needs the long way. */
static inline bool arena_try_free_elsewhere(struct arena *arena, uint32_t origin, size_t size)
{
    struct account *account = origin < arena->account_capacity ? arena->accounts[origin] : NULL;
    if (!account || arena->scopes.task_depth > 0)
        return false;
    int64_t bytes = (int64_t)size;
    if (account->foreign) {
        if (account->small.freed_bytes + bytes - account->reported_bytes > ESCAPE_REPORT_BYTES)
            return false;
        /* What this thread holds stays level while its net falls. */
        arena->held_offset_bytes[SMALL] += bytes;
        arena->crest -= bytes;
    }
    account_catch_up(account, arena->peak_number);
    arena->net_bytes -= bytes;
    arena->elsewhere.frees++;
    arena->elsewhere.freed_bytes += bytes;
    arena->stored->counts.frees[small_class_of(size)]++;
    account->small.freed_bytes += bytes;
    shared_write(&account->small.frees, account->small.frees + 1);
    return true;
}
