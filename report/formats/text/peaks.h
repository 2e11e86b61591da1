#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/writer.h"

/* The section on the separate peaks and their causes, if there are several. */
void peaks_write(struct writer *out, const struct process *process,
                 const struct site_options *options);
