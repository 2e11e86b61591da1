/* Finding the call site of a new block, and so its account.
 *
 * A site is a near stack at one height on the thread's stack. It is named by the whole stack that
 * it first had. Calls that differ only further out nearly always differ in height too, and samples
 * show the rest. With --stacks=all a site is a whole stack. The thread is inside the shim, and
 * holds none of its locks.
 */
#pragma once

#include "interpose/heap/thread.h"

/* For each new record, also a forked child's, before any thread has an arena in it. */
void sites_start(struct record *record);

/* A thread has taken this struct, perhaps from an earlier one. */
void sites_adopt(struct thread *thread);

/* With --phase-at, before each allocation: moves the thread to the phases of its stack. */
void sites_follow_phases(struct thread *thread, struct caller caller);

/* NULL without memory. */
struct account *sites_account_for(struct thread *thread, struct caller caller, enum size_kind kind);

/* sites_account_for, for a small block on the quick way when every stack is taken. */
static inline struct account *sites_account_for_whole_stack(struct thread *thread,
                                                            struct caller caller)
{
    const struct taken_stack *stack =
        likely(thread->takes_whole_stacks) ? tracer_recall(thread->tracer, caller) : NULL;
    if (likely(stack && stack->account && stack->context == thread->caller_context))
        return stack->account;
    return sites_account_for(thread, caller, SMALL);
}

/* Notes that the program is now under this short stack: see stats/count/sightings.h. */
void sites_sight(struct thread *thread, uint32_t stack);

/* The caller's whole stack, as a link to a node of the call tree, or EMPTY_STACK. It is sighted. */
uint32_t sites_take_stack(struct thread *thread, struct caller caller);

/* The same, by a tracer that threads take turns with. It is made at first need. */
struct taken_stack sites_take_stack_with(struct tracer **tracer, struct own_stack *stack,
                                         struct caller caller);
