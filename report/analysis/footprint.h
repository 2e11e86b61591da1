/* The heap of several processes together, over time.
 *
 * It is an estimate: each process's timeline is coarse, so peaks that were merely close in time
 * are added. What a forked child inherited is left out, since it shares those pages.
 */
#pragma once

#include "stats/profile/profile.h"

struct footprint {
    int64_t duration_ns; /* from the first start to the last end */
    int64_t peak_bytes;
    int64_t peak_time_ns;
};

/* Also gives the highest sum in each of `count` equal times. */
struct footprint combined_footprint(const struct profile *profile, int64_t *values, size_t count);
