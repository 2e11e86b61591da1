/* What a group of call sites cost, and how sure that is. */
#pragma once

#include "stats/profile/sites.h"
#include "stats/text/units.h"

enum site_metric {
    SITE_PEAK,
    SITE_LIVE,
    SITE_ALLOCATIONS,
    SITE_BYTES,
    SITE_TEMPORARIES,
    SITE_LOST,
    SITE_METRICS
};

struct metric_words {
    const char *key;     /* in JSON */
    const char *title;   /* of a column */
    const char *meaning; /* in a sentence */
    bool in_bytes;
};

extern const struct metric_words site_metric_words[SITE_METRICS];

struct site_figures {
    int64_t value[SITE_METRICS];
    double variance[SITE_METRICS]; /* 0 when exact */
    int64_t live_blocks;
    int64_t lost_blocks;
    int64_t short_lived_bytes;
};

struct site_figures site_figures_of(const struct site_row *row);
void site_figures_add(struct site_figures *sum, const struct site_figures *part);

/* One standard error. */
int64_t error_of_variance(double variance);

/* As bytes or as a count, whichever the metric is. */
struct figure as_metric(enum site_metric metric, int64_t value);
