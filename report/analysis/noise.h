/* Telling a change in a sampled figure from chance. */
#pragma once

#include "report/analysis/change.h"

struct sampled_side {
    const struct site_figures *figures;
    int64_t sample_bytes; /* 0 if it is exact */
};

/* A significant change is as unlikely by chance as four standard errors, about 1 in 16,000. Among
 * more than a hundred `compared` sites the bar rises, so that a whole diff is rarely wrong. */
struct change sampled_change(const struct sampled_side *old, const struct sampled_side *new,
                             enum metric metric, size_t compared);
