/* The record's call tree, in which stacks share their outer frames. Any thread may add to it, and
 * only a new node takes the record's lock. */
#pragma once

#include "stats/host/number_map.h"
#include "stats/record/record.h"
#include "stats/record/site_rows.h"

/* A stack is the link to its innermost node, or one of these. */
#define EMPTY_STACK UINT32_C(0)
#define SPILLED_STACK UINT32_MAX

/* Private indexes over the record's tables. Zeroed but for `record`, it is empty. */
struct call_tree {
    struct record *record;
    struct number_map modules;
    struct number_map locations;
    struct number_map nodes;
};

/* The stack of a frame at `offset` in `file`, called from the stack `caller`. `file` is NULL for
 * code in no file, and else stays unchanged for good. */
uint32_t call_tree_extend(struct call_tree *tree, uint32_t caller, const struct module_row *file,
                          int64_t offset);

/* For a zeroed row. A text that fills its field is not terminated. */
void stored_module_fill(struct stored_module *module, const struct module_row *file);
