/* One figure before and after, and whether the difference is more than chance. */
#pragma once

#include "report/analysis/blame.h"

struct change {
    int64_t old;
    int64_t new;
    int64_t error; /* one standard error of the difference, if a side was sampled */
    int64_t noise; /* the largest difference that the way of measuring can explain */
    bool old_estimated;
    bool new_estimated;
};

static inline bool change_is_estimated(const struct change *change)
{
    return change->old_estimated || change->new_estimated;
}

int64_t change_amount(const struct change *change);

/* The size of the difference, either way, or 0 if it is within the noise. */
int64_t significant_size(const struct change *change);

/* As bytes or as a count, with its sign. */
struct figure as_metric_change(enum metric metric, int64_t amount);

/* "+3.0%", "12x" or "<0.1%"; "" unless it is significant and there was something before. */
struct figure as_growth(const struct change *change);

/* Orders pointers to things that begin with a change for each metric: the larger significant change
 * in the `wanted` metric first. Ties go by the other metrics. */
int by_significant_change(const void *a, const void *b, void *wanted);

struct sampled_side {
    const struct site_figures *figures;
    const struct blame *blame; /* that they are a part of */
};

/* Between exact figures every change is significant. Between estimates it must be as unlikely by
 * chance as four standard errors, about 1 in 16,000. Among more than a hundred `compared` sites the
 * bar rises, so that a whole diff is rarely wrong. */
struct change sampled_change(const struct sampled_side *old, const struct sampled_side *new,
                             enum metric metric, size_t compared);
