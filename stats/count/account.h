/* The arithmetic of tallies and accounts. */
#pragma once

#include "stats/count/footprint.h"

static inline struct level tally_level(const struct tally *tally)
{
    return (struct level){tally->allocated_bytes - tally->freed_bytes,
                          tally->allocations - tally->frees};
}

static inline void tally_add(struct tally *sum, const struct tally *part)
{
    sum->allocations += counter_peek(&part->allocations);
    sum->allocated_bytes += counter_peek(&part->allocated_bytes);
    sum->frees += counter_peek(&part->frees);
    sum->freed_bytes += counter_peek(&part->freed_bytes);
}

static inline struct tally *account_tally(struct account *account, enum size_kind kind)
{
    return kind == SMALL ? &account->small : &account->large;
}

static inline struct tally account_sum(const struct account *account)
{
    struct tally sum = {0};
    tally_add(&sum, &account->small);
    tally_add(&sum, &account->large);
    return sum;
}

/* Call before any change. An account that has not seen the latest peak has not changed since, so
 * what it holds now is what it held then. No table is ever copied at a peak. */
static inline void account_catch_up(struct account *account, int64_t peak_number)
{
    if (account->peak_number >= peak_number)
        return;
    account->at_peak_bytes =
        tally_level(&account->small).bytes + tally_level(&account->large).bytes;
    account->peak_number = peak_number;
}
