/* How far a figure may stray from its baseline. */
#pragma once

#include "report/check/figures.h"

/* The larger of the two applies. */
struct tolerance {
    double percent;
    int64_t floor;
    bool floor_per_process;
    bool is_off; /* the baseline does not gate the metric */
};

struct tolerances {
    struct tolerance of[METRICS];
};

struct tolerances tolerances_default(void);

/* Reads "2%" for every metric, or "peak=5%", "live=64k", "allocations=0" or "max_rss=off" for one.
 */
bool tolerances_set(struct tolerances *tolerances, const char *text, GError **error);

/* What a recorded range allows. */
struct bounds {
    int64_t margin; /* on either side of the range */
    int64_t limit;  /* the highest value that passes */
    bool unsteady;  /* the range is too wide for the tolerance */
};

/* `scope` is the one that was just measured. */
struct bounds bounds_of(const struct tolerances *tolerances, const struct scope *scope,
                        enum metric metric, struct range recorded);
