#pragma once

#include "report/analysis/site_options.h"
#include "stats/text/json.h"

/* The member "holders": the functions, and what each held at each moment. */
void emit_holders(struct json_writer *json, const struct process *process,
                  const struct site_options *options);
