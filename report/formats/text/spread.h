/* How figures differ between the members of a fleet. */
#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/style.h"

/* The least, median and most of the totals, the phases and the top call sites, and who has the
 * most. */
void spread_write(struct writer *out, const struct profile *profile,
                  const struct site_options *options);
