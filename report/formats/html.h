#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/json.h"

/* The data of a report, for a page that has been begun. */
void html_emit_report(struct json_writer *json, const struct profile *profile,
                      const struct site_options *sites);
