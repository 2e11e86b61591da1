/* Telling a change in a sampled figure from chance. */
#pragma once

#include "report/diff/change.h"

/* A finding is as unlikely by chance as this many standard errors: about 1 in 16,000, because a
 * diff compares thousands of sites. */
enum { NOISE_ERRORS = 4 };

struct sampled_side {
    const struct site_figures *figures;
    int64_t sample_bytes; /* 0 if it is exact */
};

struct change sampled_change(const struct sampled_side *old, const struct sampled_side *new,
                             enum site_metric metric);
