/* What a group of call sites cost, and how sure that is. */
#pragma once

#include "stats/profile/metrics.h"
#include "stats/text/phrases.h"

struct site_figures {
    int64_t value[SITE_METRICS];
    double variance[SITE_METRICS]; /* 0 when exact, and in an estimate that is only presumed */
    bool estimated[SITE_METRICS];
    int64_t depth; /* the most nodes of a stack that it took to put a row among these */
    int64_t live_blocks;
    int64_t lost_blocks;
    int64_t short_lived_bytes;
    int64_t resident_bytes;
    int64_t growth_bytes_per_hour;
};

/* The values alone. How sure they are depends on how they are grouped: see site_figures_to. */
struct site_figures site_figures_of(const struct site_row *row);
void site_figures_add(struct site_figures *sum, const struct site_figures *part);

bool has_estimate(const struct site_figures *figures);

/* One standard error. */
int64_t error_of_variance(double variance);
