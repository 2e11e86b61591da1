/* Who is to blame for a call site. The command and the shim's summary share these rules, so they
 * take no memory from malloc. */
#pragma once

#include "stats/blame/frame.h"
#include "stats/host/number_map.h"
#include "stats/host/scratch.h"

/* A frame and its callers, out to main. Stacks of one process share their outer parts. */
struct stack {
    const struct frame *frame;
    const struct stack *caller; /* or NULL */
    const struct stack *blamed; /* the first from here outwards that is no wrapper, or NULL */
    uint64_t key;               /* of all its frames' keys: merge on it to build a call tree */
    uint64_t key_with_lines;
    int64_t depth; /* in nodes of the profile, which inlined calls share */
};

struct site {
    const struct stack *stack;      /* from the blamed frame; never NULL */
    const struct stack *full_stack; /* from the caller of the allocator */
    const struct site_row *row;
    const struct process *process;
    bool is_mapped;
    int64_t
        blame_depth; /* how many nodes, from the innermost, it took to choose the blamed frame */
};

/* How many nodes lead from the allocator's caller to `frame`, which is on the site's stack. */
static inline int64_t site_depth_of(const struct site *site, const struct stack *frame)
{
    return site->full_stack->depth - frame->depth + 1;
}

/* The next caller that is no wrapper, or NULL. */
static inline const struct stack *stack_next_caller(const struct stack *stack)
{
    return stack->caller ? stack->caller->blamed : NULL;
}

/* The first from here outwards that has a name, unless that is only the C runtime. */
const struct stack *stack_next_named(const struct stack *stack);

/* Whether the figures hold for a group that is told by the `depth` innermost nodes. This is the one
 * place that tells an exact figure from an estimate. */
bool site_is_exact_to(const struct site *site, int64_t depth);

/* What the user has said of a function. */
enum overruling { AS_THE_RULES_SAY, ALWAYS_A_WRAPPER };

/* Set `scratch`, which gets all results, and use nothing of them once it is exhausted. */
struct stack_maker {
    struct scratch *scratch;
    enum overruling (*overrule)(const char *name, const void *overrulings); /* or NULL */
    const void *overrulings;
    struct number_map namings; /* by a hash of the full name */
};

void stack_maker_release(struct stack_maker *maker);

/* Returns the stack of each node. */
const struct stack **stacks_make(struct stack_maker *maker, const struct call_sites *sites);

struct process_stacks {
    const struct process *process;
    const struct stack **by_node;
    const struct stack *inherited; /* these two have one frame, for blocks that have no stack */
    const struct stack *other;
};

struct process_stacks process_stacks_make(struct stack_maker *maker, const struct process *process);

/* The name of the phase that the row's blocks were born in, or "". */
const char *phase_of_row(const struct process *process, const struct site_row *row, bool is_mapped);

struct site site_of_row(const struct process_stacks *stacks, const struct site_row *row,
                        bool is_mapped);
