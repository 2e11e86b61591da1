/* Blocks by age, in powers of ten. */
#pragma once

#include "stats/sites/sites.h"

#define FIRST_LIFETIME_NS (10 * MICROSECOND_NS)

static inline size_t lifetime_bucket_of(int64_t age_ns)
{
    size_t bucket = 0;
    for (int64_t max_ns = FIRST_LIFETIME_NS; age_ns > max_ns && bucket < LIFETIME_BUCKETS - 1;
         max_ns *= 10)
        bucket++;
    return bucket;
}

/* Gives the process its buckets, up to the last that is used, with the freed blocks and the live
 * samples of a copy of its record. False without memory. */
bool lifetimes_collect(const struct record *copy, struct scratch *scratch, struct process *process);

/* Adds a live block to collected buckets. */
void lifetimes_add_live(struct process *process, const struct sample *sample);
