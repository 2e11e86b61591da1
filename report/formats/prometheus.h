/* What `heaptally serve` needs to add metrics of its own to those of format_prometheus. */
#pragma once

#include "stats/text/writer.h"

#define METRIC_PREFIX "heaptally_"

/* The lines before a metric's series. A name, given without the prefix, that ends in _total is a
 * counter's; any other is a gauge's. */
void prometheus_write_heading(struct writer *out, const char *name, const char *help);
