/* One figure, before and after. */
#pragma once

#include "report/analysis/site_figures.h"

struct change {
    int64_t old;
    int64_t new;
    int64_t error; /* one standard error of the difference, if a side was sampled */
    int64_t noise; /* the largest difference that the way of measuring can explain */
};

int64_t change_amount(const struct change *change);

/* The size of the difference, either way, or 0 if it is within the noise. */
int64_t significant_size(const struct change *change);

/* As bytes or as a count, with its sign. */
struct figure as_metric_change(enum metric metric, int64_t amount);

/* "+3.0%", "12x" or "<0.1%"; "" unless it is significant and there was something before. */
struct figure as_growth(const struct change *change);

/* Puts the larger significant change in `metric` first. Ties go by the other metrics. */
int changes_compare(const struct change first[SITE_METRICS],
                    const struct change second[SITE_METRICS], int metric);
