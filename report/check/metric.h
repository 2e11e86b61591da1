/* The figures that a check gates. */
#pragma once

#include "report/analysis/site_figures.h"
#include "report/errors.h"

/* Lost bytes come last, because only a run with a leak scan has them. */
enum metric {
    METRIC_PEAK,
    METRIC_ALLOCATIONS,
    METRIC_ALLOCATED,
    METRIC_LIVE,
    METRIC_LOST,
    METRICS
};

struct metric_row {
    const char *word;      /* as people type it */
    const char *key;       /* in baselines and JSON */
    const char *title;     /* in a sentence */
    const char *of_site;   /* follows an amount: "+4 KiB at the peak" */
    enum site_metric site; /* its counterpart in a call site */
    int64_t floor;         /* what a terminal, a locale or a few variables may add to a process */
};

extern const struct metric_row metric_rows[METRICS];

/* Reads a word or a key, in any letter case. */
bool metric_parse(const char *text, enum metric *metric, GError **error);

/* Reads a size or a count, whichever the metric is. */
bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error);

struct figure as_amount(enum metric metric, int64_t amount);
