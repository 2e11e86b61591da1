/* Several processes: the data of report/formats/page/script/overview.js. `ranked` has the
 * processes of the profile, the highest peak first. */
#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/json.h"

/* Lists the largest, and those in trouble. Returns the ones that it has promised a view. */
GPtrArray *emit_process_list(struct json_writer *json, const struct profile *profile,
                             const GPtrArray *ranked);

void emit_overview(struct json_writer *json, const struct profile *profile, const GPtrArray *ranked,
                   const struct site_options *options);

void emit_suppressions(struct json_writer *json, const struct profile *profile);
