/* The record's origins and accounts: adding them, and summing them.
 * Callers hold the record's lock. */
#pragma once

#include "stats/count/account.h"
#include "stats/count/timeline.h"

enum { LEAST_ORIGINS_BETWEEN_SWEEPS = 256 };

/* What a thread's next blocks are born into, beside its arena and epoch. */
struct birthplace {
    uint16_t phase;
    uint16_t tag;
};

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

/* Stores an origin under the lowest free number, since low ones fit the smallest stamps. NO_ROW
 * when the table is full. */
uint32_t origin_add(struct record *record, struct origin origin);

/* The origin with the name, phase and tag of `like` but no thread or epoch; else SPILL_ORIGIN. */
uint32_t origin_of_name(struct record *record, const struct origin *like);

/* An empty account. NO_ROW without memory. */
uint32_t account_add(struct record *record, uint32_t origin, uint32_t arena);

/* Makes the rows that every record has. `inherited` holds, as allocations, the blocks that came
 * through fork. False without memory. */
bool ledger_start(struct record *record, const struct tally inherited[SIZE_KINDS]);

/* Tells a foreign account's origin of the small bytes freed since last time. Needs no lock. */
void ledger_report_escapes(struct record *record, struct account *account);

/* The sum of all accounts, with inherited blocks as allocations. */
struct tally ledger_totals(const struct record *record);

/* Whether such a sum is as close to the published footprint as a sum at one instant must be. */
bool ledger_agrees(const struct record *record, const struct tally *totals);

/* Lets the peak see those totals, which hold the drift that threads have not published. */
struct moment ledger_observe(struct record *record, const struct tally *totals, int64_t time_ns);

/* What is still live of the blocks born in an epoch. */
struct level ledger_kept(const struct record *record, int64_t epoch);
