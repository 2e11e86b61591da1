/* Takes a thread's stack from inside malloc, and names it by a node of the caller's call tree.
 *
 * It never faults, allocates from the heap or takes the loader's lock. Where all return addresses
 * have been seen before, it takes no lock at all, and on the thread's own stack makes no system
 * call. A stack ends at the first frame that cannot be followed, or after MAX_FRAMES.
 */
#pragma once

#include "interpose/stacks/near_stack.h"
#include "stats/record/site_rows.h"

/* Returns the node for `point` called from the node `caller`. The outermost frame's caller is 0.
 * The answer must not change until tracer_forget. */
typedef uint32_t (*extend_stack)(uint32_t caller, const struct return_point *point);

/* One thread's. Returns NULL without memory. A tracer that `remembers` recognises the stacks that
 * it has walked, and their outer parts, for up to about a megabyte of memory. */
struct tracer *tracer_create(extend_stack extend, bool remembers);

/* For when another thread takes the tracer over, or the call tree starts again. */
void tracer_forget(struct tracer *tracer);

/* Call when module_unloads has moved, since remembered frames may be of a module that has gone. */
void tracer_forget_frames(struct tracer *tracer);

struct taken_stack {
    uint32_t node;
    uint32_t outer_node; /* of its outermost SIGHTED_FRAMES */
    bool is_loaders;
    const struct phase_nest *nest; /* of all its frames, even beyond MAX_FRAMES; or NULL */
    /* For the tracer's user. Zeroed at first, and kept while the stack is remembered. */
    uint64_t context;
    struct account *account;
};

/* The result is good until the next call. */
struct taken_stack *tracer_take(struct tracer *tracer, struct caller caller);

/* For a tracer that threads share, and that therefore does not remember. Each thread keeps its own
 * `stack` between calls. */
struct taken_stack *tracer_take_in_turn(struct tracer *tracer, struct own_stack *stack,
                                        struct caller caller);

/* The same without a walk, and on little stack. NULL if it does not know the stack at once. */
struct taken_stack *tracer_recall(struct tracer *tracer, struct caller caller);

void tracer_take_near(struct tracer *tracer, struct caller caller, struct near_stack *near);
