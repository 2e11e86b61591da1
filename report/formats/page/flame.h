/* The data of a flame graph: {frames: [[name, file, module]], nodes: [...], ...}.
 *
 * Nodes are runs of numbers in one flat list, callers first: the parent's index, the frame's,
 * each metric with its callees included, and a bit for each metric that is an estimate. In a diff
 * each metric is the new figure, the old one, and whether they differ by more than noise.
 */
#pragma once

#include "report/analysis/blame.h"
#include "stats/text/json.h"

/* Keeps a page near 5 MB, and quick to open. */
enum { MAX_PAGE_NODES = 100000 };

/* Bit N is set if metric N is an estimate. */
int64_t estimated_bits(const struct site_figures *figures);

/* Leaves out the narrowest calls past `most_nodes`. */
void emit_flame(struct json_writer *json, const struct profile *profile, const struct blame *blame,
                guint most_nodes);

void emit_flame_diff(struct json_writer *json, const struct blame *old, const struct blame *new);
