#include "stats/blame/site.h"

#include "stats/profile/profile.h"

#include <string.h>

struct process_stacks process_stacks_make(struct stack_maker *maker, const struct process *process)
{
    const struct stack **by_node = stacks_make(maker, &process->sites);
    return (struct process_stacks){process, by_node,
                                   stack_standing_in(maker, "(" INHERITED_NAME ")"),
                                   stack_standing_in(maker, "(" OTHER_NAME ")"), maker->engine};
}

const char *phase_of_row(const struct process *process, const struct site_row *row, bool is_mapped)
{
    if (row->phase == NO_PHASE)
        return is_mapped && row->node == NO_NODE && process->forked ? INHERITED_NAME : "";
    const char *name = process->phases.rows[row->phase].name;
    return name ? name : "";
}

static const struct stack *stack_of_row(const struct process_stacks *stacks,
                                        const struct site_row *row, bool is_mapped)
{
    if (row->node != NO_NODE)
        return stacks->by_node[row->node];
    bool is_inherited = strcmp(phase_of_row(stacks->process, row, is_mapped), INHERITED_NAME) == 0;
    return is_inherited ? stacks->inherited : stacks->other;
}

/* In a stripped library, a wrapper often reaches malloc through one private function. */
static bool is_hidden_layer(const struct stack *stack)
{
    const struct stack *caller = stack->caller;
    return !*stack->frame->function && !stack->frame->is_holder && caller &&
           frame_is_wrapper(caller->frame) && caller->frame->build == stack->frame->build;
}

/* The caller of the outermost wrapper, or NULL. What a wrapper passes a size on to is a layer of
 * it, however few callers that has. */
static const struct stack *past_wrappers(const struct stack *stack)
{
    const struct stack *blamed = is_hidden_layer(stack) ? stack->caller->blamed : stack->blamed;
    const struct stack *first = blamed;
    for (const struct stack *at = first; at; at = at->caller) {
        const struct frame *frame = at->frame;
        if (frame->is_holder)
            return at;
        if (!frame->askers && !frame->wrapper)
            break;
        /* An allocator has entries that few use. */
        bool is_entry = at != first && frame->askers && frame->says_alloc;
        bool is_layer = frame->wrapper ? frame->passes : frame_is_wrapper(frame) || is_entry;
        if (is_layer && stack_next_caller(at))
            blamed = stack_next_caller(at);
    }
    return blamed;
}

/* What came with a package gives way to the program's own code, if some is known to have called it.
 */
static const struct stack *past_packages(const struct stack *stack)
{
    const struct stack *own = stack;
    while (own && own->frame->is_installed)
        own = stack_next_caller(own);
    if (!own || own->frame->is_holder)
        return own ? own : stack;
    /* What is left outside a package's scripts may be only their interpreter. */
    return (stack->frame->is_script ? own->frame->is_script : *own->frame->file) ? own : stack;
}

void site_choose_blamed(struct site *site)
{
    const struct stack *stack = site->full_stack;
    const struct stack *blamed = past_wrappers(stack);
    /* A wrapper of the program's own may use a package, as may a package's function a wrapper. */
    while (blamed && past_packages(blamed) != blamed)
        blamed = past_wrappers(past_packages(blamed));
    /* The loader runs a library's constructors, but not for itself. */
    if (blamed && blamed != stack && frame_in_libc(blamed->frame) &&
        stack->frame->build != blamed->frame->build)
        blamed = NULL;
    site->stack = blamed ? blamed : stack;
    /* If it would have given way to a caller, it took the whole stack to find none. */
    bool is_settled = blamed && !blamed->frame->is_installed &&
                      !frame_serves_scripts(blamed->frame, site->engine);
    site->blame_depth = is_settled ? site_depth_of(site, blamed) : stack->depth;
    /* It took the caller to rule out a hidden layer. */
    if (!*stack->frame->function && stack->caller)
        site->blame_depth = larger(site->blame_depth, site_depth_of(site, stack->caller));
}

struct site site_of_row(const struct process_stacks *stacks, const struct site_row *row,
                        bool is_mapped)
{
    struct site site = {.full_stack = stack_of_row(stacks, row, is_mapped),
                        .row = row,
                        .process = stacks->process,
                        .is_mapped = is_mapped,
                        .engine = stacks->engine};
    site_choose_blamed(&site);
    return site;
}

bool site_is_exact_to(const struct site *site, int64_t depth)
{
    int64_t exact_frames = site->row->exact_frames;
    return !site->process->sites.only_sampled && (exact_frames == 0 || depth <= exact_frames);
}
