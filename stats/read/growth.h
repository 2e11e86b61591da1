/* Telling a site that keeps rising from one that has levelled off, or only wanders. The arithmetic
 * is in integers: the program's floating-point flags are its own. */
#pragma once

#include "stats/record/layout.h"

/* No figure is negative or above LARGEST_FIGURE. */
struct site_history {
    size_t count;
    struct floor {
        int64_t time_ns; /* each is later than the one before */
        int64_t bytes;
    } floors[TREND_WINDOWS];
    int64_t window_ns;
    int64_t largest_fall_bytes;
    int64_t duration_ns;
    int64_t live_bytes; /* then */
    bool has_exited;
};

struct growth {
    int64_t bytes; /* 0 unless the site keeps rising */
    int64_t bytes_per_hour;
};

struct growth growth_of(const struct site_history *history);
