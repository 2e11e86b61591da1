/* The record's origins and accounts: adding them, and summing them.
 * Callers hold the record's lock. */
#pragma once

#include "stats/count/owners.h"
#include "stats/count/timeline.h"

enum { LEAST_ORIGINS_BETWEEN_SWEEPS = 256 };

/* What a thread's next blocks are born into, beside its arena and epoch. */
struct birthplace {
    uint16_t phase;
    uint16_t tag;
};

/* One number for a site and a birthplace, in BIRTH_KEY_BITS bits and above any origin's. */
enum { BIRTH_KEY_BITS = 50 };

static inline uint64_t birth_key(struct birth_site site, struct birthplace place)
{
    uint64_t context = (uint64_t)(MAX_NAMES + place.phase) * MAX_NAMES + place.tag;
    return ((context * 16 + site.exact_frames) * SIZE_KINDS + site.size_kind) << 24 | site.stack;
}

/* Whether more than so many sixteenths of the origins are in use. Needs no lock. */
static inline bool ledger_is_fuller_than(const struct record *record, uint32_t sixteenths)
{
    return shared_read(&record->used_origins) > record->origin_room / 16 * sixteenths;
}

static inline struct origin *origin_at(const struct record *record, uint32_t origin)
{
    return table_row(record, TABLE_ORIGINS, origin);
}

static inline struct account *account_at(const struct record *record, uint32_t row)
{
    return table_row(record, TABLE_ACCOUNTS, row);
}

static inline struct stored_arena *stored_arena_at(const struct record *record, uint32_t row)
{
    return table_row(record, TABLE_ARENAS, row);
}

/* Stores an origin under the lowest free number. NO_ROW when the table is full. */
uint32_t origin_add(struct record *record, struct origin origin);

/* The origin that is `like` but for having no thread or epoch. When those run short it has no stack
 * either, and in the end it is a SPILL_ORIGIN. */
uint32_t origin_of_name(struct record *record, const struct origin *like);

/* An empty account. NULL without memory. */
struct account *account_add(struct record *record, uint32_t origin, uint32_t arena);

/* Makes the rows that every record has. `inherited` holds, as allocations, the blocks that came
 * through fork. False without memory. */
bool ledger_start(struct record *record, const struct tally inherited[SIZE_KINDS]);

/* The sum of all accounts, with inherited blocks as allocations. */
struct tally ledger_totals(const struct record *record);

/* Whether such a sum is as close to the published footprint as a sum at one instant must be. */
bool ledger_agrees(const struct record *record, const struct tally *totals);

/* Lets the peak see those totals, which hold what threads have not published. */
struct moment ledger_observe(struct record *record, const struct tally *totals, int64_t time_ns);

/* What the allocator has set aside for the live blocks. */
int64_t ledger_usable_bytes(const struct record *record);

/* What is still live of the blocks born in an epoch. */
struct level ledger_kept(const struct record *record, int64_t epoch);
