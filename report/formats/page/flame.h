/* The data of a flame graph: {frames: [[name, file, module, key]], nodes: [...], ...}.
 *
 * Nodes are runs of numbers in one flat list, callers first: the parent's index, the frame's,
 * each metric with its callees included, and a bit for each metric that is an estimate. In a diff
 * each metric is the new figure, the old one, and whether they differ by more than noise.
 *
 * If nodes were left out, each frame goes on with the sums of all its calls: the bits, and each
 * metric; in a diff, then each old one. Each of `moments` has runs of three numbers: a node, what
 * it held itself, and whether that is an estimate.
 */
#pragma once

#include "report/analysis/moment_sites.h"
#include "stats/text/json.h"

/* Keeps a page near 7 MB, and quick to open. */
enum { MAX_PAGE_NODES = 100000 };

/* Bit N is set if metric N is an estimate. */
int64_t estimated_bits(const struct site_figures *figures);

/* As much of a frame's key as a number in JavaScript holds. */
int64_t page_key(uint64_t key);

/* Leaves out the narrowest calls past `most_nodes`. `moment_sites` may be NULL. */
void emit_flame(struct json_writer *json, const struct profile *profile, const struct blame *blame,
                const struct moment_sites *moment_sites, guint most_nodes);

void emit_flame_diff(struct json_writer *json, const struct blame *old, const struct blame *new);
