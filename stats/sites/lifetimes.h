/* Blocks by age, in powers of ten. */
#pragma once

#include "stats/record/site_rows.h"

#define FIRST_LIFETIME_NS (10 * MICROSECOND_NS)
#define SHORT_LIFE_NS MILLISECOND_NS

static inline size_t lifetime_bucket_of(int64_t age_ns)
{
    size_t bucket = 0;
    for (int64_t max_ns = FIRST_LIFETIME_NS; age_ns > max_ns && bucket < LIFETIME_BUCKETS - 1;
         max_ns *= 10)
        bucket++;
    return bucket;
}
