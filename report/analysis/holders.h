#pragma once

#include "report/analysis/site_options.h"
#include "stats/host/scratch.h"

/* Fills in the few holders that a summary shows, in `scratch`. Reads the options' wrappers. */
void holders_find(struct process *process, const struct site_options *options,
                  struct scratch *scratch);
