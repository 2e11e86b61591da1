#pragma once

#include "report/analysis/moment_sites.h"
#include "stats/text/json.h"

/* The largest holders of each kept moment of one process, and of its end by its `blame`. */
void emit_moments(struct json_writer *json, const struct moment_sites *sites,
                  const struct blame *blame);
