/* Who holds the heap and mapped memory: the data of report/formats/page/script/holders.js. */
#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/json.h"

/* Where the first of these trace_steps is, and its callers that have a name. Free it with g_free.
 */
char *trace_place(const GArray *trace);

void emit_calls(struct json_writer *json, const struct profile *profile,
                const struct site_options *options, guint most_nodes);
