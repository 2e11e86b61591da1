/* Who is to blame for a call site. The command and the shim's summary share these rules, so they
 * take no memory from malloc. */
#pragma once

#include "stats/blame/stacks.h"

struct site {
    const struct stack *stack;      /* from the blamed frame; never NULL */
    const struct stack *full_stack; /* from the caller of the allocator */
    const struct site_row *row;
    const struct process *process;
    bool is_mapped;
    uint64_t engine; /* of its process's scripts, or 0 */
    int64_t
        blame_depth; /* how many nodes, from the innermost, it took to choose the blamed frame */
};

/* How many nodes lead from the allocator's caller to `frame`, which is on the site's stack. */
static inline int64_t site_depth_of(const struct site *site, const struct stack *frame)
{
    return site->full_stack->depth - frame->depth + 1;
}

/* Whether the figures hold for a group that is told by the `depth` innermost nodes. This is the one
 * place that tells an exact figure from an estimate. */
bool site_is_exact_to(const struct site *site, int64_t depth);

struct process_stacks {
    const struct process *process;
    const struct stack **by_node;
    const struct stack *inherited; /* these two have one frame, for blocks that have no stack */
    const struct stack *other;
    uint64_t engine;
};

struct process_stacks process_stacks_make(struct stack_maker *maker, const struct process *process);

/* The name of the phase that the row's blocks were born in, or "". */
const char *phase_of_row(const struct process *process, const struct site_row *row, bool is_mapped);

/* Make the stacks of every process first, since each may show that a function is a wrapper. */
struct site site_of_row(const struct process_stacks *stacks, const struct site_row *row,
                        bool is_mapped);

/* Chooses again, after the askers of some function have changed. */
void site_choose_blamed(struct site *site);
