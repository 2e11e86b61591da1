/* The list of metrics (metric_list.h) as data, for every output to walk. */
#pragma once

#include "stats/profile/profile.h"

#define METRIC_NAME(name, ...) METRIC_##name,
enum metric { METRIC_LIST(METRIC_NAME, METRIC_NAME) METRICS };

/* The first rows are those of a struct cost, which phases, arenas, tags and tasks have too. Call
 * sites have a few more. The rest are known only of a whole process. */
#define COST_METRICS METRIC_TEMPORARIES
#define SITE_METRICS METRIC_LIVE_BLOCKS

/* Where a metric comes in each output, from 1, or 0 to leave it out. Ties go by the list. */
struct metric_places {
    int totals; /* in the profile's JSON */
    int diff;   /* among its totals */
    int check;  /* which then gates it */
    int prometheus;
    int spread;  /* over ranks and hosts */
    int summary; /* a line in the text and a tile on the page, unless they have words for it */
};
#define EVERYWHERE             \
    {                          \
        99, 99, 99, 99, 99, 99 \
    }

struct metric_row {
    const char *key;        /* in JSON and baselines */
    const char *word;       /* as people type it */
    const char *label;      /* of a row or column */
    const char *long_label; /* where there is room; or NULL */
    const char *phrase;     /* in a sentence of check or the summary */
    enum { UNIT_COUNT, UNIT_BYTES } unit;
    enum { MERGE_SUM, MERGE_HIGHEST } merge; /* over processes */
    size_t offset;                           /* in a struct process, or 0 */
    size_t measured_offset; /* of its section's flag there, if a profile may lack it */
    struct metric_places place;

    int64_t floor;          /* the least growth that check minds: a locale may add this much */
    int least_percent;      /* if the figure is never exact: its usual noise, at the most */
    bool in_every_baseline; /* so one without it is damaged, and not merely older */

    const char *series; /* Prometheus's name for it, if that is not the key */
    const char *help;

    struct {
        const char *key;
        const char *label;
        const char *phrase;
        const char *suffix;  /* follows an amount: "+4 KiB at the peak" */
        size_t offset;       /* in a struct site_row */
        size_t error_offset; /* of its standard error there, or 0 */
    } site;
};

extern const struct metric_row metric_rows[METRICS];

/* The metrics of one output, in its order: FOR_EACH_METRIC (metric, check). */
#define FOR_EACH_METRIC(each, output) \
    for (enum metric each = METRICS;  \
         ((each) = metric_after(each, offsetof(struct metric_places, output))) != METRICS;)

/* METRICS stands both before the first and after the last. */
enum metric metric_after(enum metric previous, size_t place_offset);

/* The figure at one of a row's offsets. */
static inline int64_t figure_at(const void *holder, size_t offset)
{
    return offset ? *(const int64_t *)((const char *)holder + offset) : 0;
}

int64_t process_metric(const struct process *process, enum metric metric);
bool process_has_metric(const struct process *process, enum metric metric);
/* 0 for a metric that a cost does not have. */
int64_t cost_metric(const struct cost *cost, enum metric metric);
struct cost cost_of_metrics(const int64_t values[COST_METRICS]);

/* What a process answers for: its peak is without what it inherited, and its lost bytes without
 * those that are suppressed. */
int64_t own_metric(const struct process *process, enum metric metric);

/* The figure of two processes together. */
int64_t metric_merge(enum metric metric, int64_t a, int64_t b);
