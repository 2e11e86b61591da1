#include "interpose/scan/cycles.h"

enum { STEPS_FOR_A_POINTER = 8 };

struct pointer {
    const struct block *holder;
    const struct pointer *next;
};

struct cycle_block {
    const struct pointer *pointers; /* into it */
    const struct block *seen_from;
};

static struct cycle_block *beside(const struct cycles *cycles, const struct block *block)
{
    return &cycles->blocks[block - cycles->graph->blocks.rows];
}

static bool is_lost(const struct block *block)
{
    return block->fate == LOST_DIRECTLY || block->fate == LOST_INDIRECTLY;
}

static void note_pointer(void *context, struct block *block)
{
    struct cycles *cycles = context;
    struct pointer *pointer =
        is_lost(block) ? scratch_take(cycles->scratch, 1, sizeof *pointer) : NULL;
    if (!pointer)
        return;
    *pointer = (struct pointer){cycles->graph->reading, beside(cycles, block)->pointers};
    beside(cycles, block)->pointers = pointer;
    cycles->steps_left += STEPS_FOR_A_POINTER;
}

void cycles_find(struct cycles *cycles, struct graph *graph, struct scratch *scratch)
{
    *cycles = (struct cycles){
        graph, scratch_take(scratch, graph->blocks.count, sizeof *cycles->blocks), 0, scratch};
    graph->search = (struct search){CREDITED, CREDITED, note_pointer, cycles}; /* marks none */
    FOR_EACH (block, graph->blocks)
        if (cycles->blocks && is_lost(block))
            graph_search_block(graph, block);
}

void cycles_visit_holders(struct cycles *cycles, const struct block *first,
                          void (*visit)(void *context, const struct block *holder), void *context)
{
    struct graph *graph = cycles->graph;
    if (!cycles->blocks)
        return;
    beside(cycles, first)->seen_from = first;
    for (const struct block *block = first; block; block = graph_take_waiting(graph)) {
        for (const struct pointer *pointer = beside(cycles, block)->pointers;
             pointer && cycles->steps_left-- > 0; pointer = pointer->next) {
            if (beside(cycles, pointer->holder)->seen_from == first)
                continue;
            beside(cycles, pointer->holder)->seen_from = first;
            graph_add_waiting(graph, pointer->holder);
            visit(context, pointer->holder);
        }
    }
}
