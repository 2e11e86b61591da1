/* Matching the call sites of two profiles, and telling a change from sampling noise. */
#pragma once

#include "report/analysis/change.h"
#include "report/analysis/ranking.h"

struct site_change {
    struct change of[SITE_METRICS]; /* first, for by_significant_change */
    struct site_group *old;         /* NULL if the site is new */
    struct site_group *new;         /* NULL if it is gone */

    /* The metric that was asked for if its change is significant, or else the first that is. */
    enum metric leading;
    bool pooled; /* all the unnamed code of a rebuilt module, whose offsets cannot be matched */
};

struct site_changes {
    GPtrArray *significant; /* site_changes, largest first */
    int64_t within_noise;   /* how many other sites differ */
    GPtrArray *old_groups;
    GPtrArray *new_groups;
};

/* The result points into both blames. */
struct site_changes site_changes_new(const struct blame *old, const struct blame *new,
                                     enum site_grouping grouping, enum metric metric);
void site_changes_clear(struct site_changes *changes);

/* The path along which the leading metric changed most, on the side that has more of it. */
GArray *site_change_trace(const struct site_change *change, const struct site_options *options);
