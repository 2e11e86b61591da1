/* Which lost blocks lead to a given one. For the first block of a lost cycle, any of them might as
 * well have been called the direct loss. */
#pragma once

#include "interpose/scan/graph.h"

struct cycles {
    struct graph *graph;
    struct cycle_block *blocks; /* beside the graph's */
    int64_t steps_left;         /* so that all questions together take linear time */
    struct scratch *scratch;
};

/* Reads every lost block once more, and takes 16 bytes for each pointer between two of them. */
void cycles_find(struct cycles *cycles, struct graph *graph, struct scratch *scratch);

/* Without memory, it visits fewer. */
void cycles_visit_holders(struct cycles *cycles, const struct block *first,
                          void (*visit)(void *context, const struct block *holder), void *context);
