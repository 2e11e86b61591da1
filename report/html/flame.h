/* The data of a flame graph: {frames: [[name, file, module]], nodes: [...], ...}.
 *
 * Nodes are runs of numbers in one flat list, callers first: the parent's index, the frame's, and
 * each metric with its callees included. In a diff each metric is the new figure, the old one, and
 * whether they differ by more than noise.
 */
#pragma once

#include "report/formats/call_tree.h"
#include "report/output/json.h"

/* Keeps a page near 5 MB, and quick to open. */
enum { MAX_PAGE_NODES = 100000 };

/* Leaves out the narrowest calls past `most_nodes`. The tree has been accumulated. */
void emit_flame(struct json_writer *json, const struct call_tree *tree, guint most_nodes);

/* `both` holds the stacks of the old and the new profile together. */
void emit_flame_diff(struct json_writer *json, const struct call_tree *both,
                     const struct call_tree *old);
