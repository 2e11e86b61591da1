/* Metrics and their amounts, as people type them. */
#pragma once

#include "report/errors.h"
#include "stats/profile/metrics.h"

/* Reads the word or the key of a gated metric, in any letter case. */
bool metric_parse(const char *text, enum metric *metric, GError **error);

/* Reads a size or a count, whichever the metric is. */
bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error);
