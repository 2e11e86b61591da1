/* Who holds the parts of resident memory that lie outside the heap. */
#pragma once

#include "report/analysis/site_options.h"
#include "stats/host/scratch.h"

/* Fills in the few holders of each part that have a hundredth of the RSS, in `scratch`. Reads the
 * options' overrulings. */
void resident_holders_find(struct process *process, const struct site_options *options,
                           struct scratch *scratch);
