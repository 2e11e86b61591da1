/* Text reports on several processes. */
#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/style.h"

enum tree_length { TREE_ONE_SCREEN, TREE_IN_FULL };

void tree_write(struct writer *out, const struct profile *profile, enum tree_length length);

/* Ends a tree report with the command that shows its largest process. */
void tree_write_next(struct writer *out, const struct profile *profile, const char *saved_at);

/* The section for a fleet: see report/analysis/spread.h. */
void spread_write(struct writer *out, const struct profile *profile,
                  const struct site_options *options);
