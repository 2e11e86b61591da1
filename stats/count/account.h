/* The arithmetic of tallies and accounts, whose fields are in stats/record/layout.h. */
#pragma once

#include "stats/count/footprint.h"
#include "stats/count/meter.h"

static inline struct level tally_level(const struct tally *tally)
{
    return (struct level){tally->allocated_bytes - tally->freed_bytes,
                          tally->allocations - tally->frees};
}

static inline void tally_add(struct tally *sum, struct tally part)
{
    sum->allocations += part.allocations;
    sum->allocated_bytes += part.allocated_bytes;
    sum->frees += part.frees;
    sum->freed_bytes += part.freed_bytes;
}

/* All that it has counted of one kind of block. Any thread may ask. */
static inline struct tally account_tally(const struct account *account, enum size_kind kind)
{
    const struct tally *kept = &account->tallies[kind];
    struct tally tally = {counter_peek(&kept->allocations), counter_peek(&kept->allocated_bytes),
                          counter_peek(&kept->frees), counter_peek(&kept->freed_bytes)};
    if (kind == SMALL)
        tally_add(&tally, meters_tally((struct meters){counter_peek(&account->meters.allocated),
                                                       counter_peek(&account->meters.freed)}));
    return tally;
}

static inline struct tally account_sum(const struct account *account)
{
    struct tally sum = account_tally(account, SMALL);
    tally_add(&sum, account_tally(account, LARGE));
    return sum;
}

/* Call before any change. An account that has not seen the latest peak has not changed since, so
 * what it holds now is what it held then. No table is ever copied at a peak. */
static inline void account_catch_up(struct account *account, int64_t peak_number)
{
    if (likely(account->peak_number >= peak_number))
        return;
    account->at_peak_bytes = meters_balance(account->meters) +
                             tally_level(&account->tallies[SMALL]).bytes +
                             tally_level(&account->tallies[LARGE]).bytes;
    account->peak_number = peak_number;
}

/* Small bytes that this thread has freed of another's blocks, and not yet told it of. */
static inline int64_t account_unreported_bytes(const struct account *account)
{
    return account->tallies[SMALL].freed_bytes - account->reported_bytes;
}
