/* Limits on the heap of the process and of a task. */
#pragma once

#include "interpose/heap/thread.h"

/* Held from the check until the block is counted, so that two large requests cannot both pass. */
struct permit {
    bool locked;
};

INTERNAL extern struct lock limit_lock;

bool limit_check(struct thread *thread, size_t size, size_t replaced_size, struct caller caller,
                 struct permit *permit);

/* Whether a block may be allocated, in place of one of `replaced_size`. The first request that
 * meets a limit is reported, and may abort the program. After true, call limit_release. */
static inline bool limit_permits(struct thread *thread, size_t size, size_t replaced_size,
                                 struct caller caller, struct permit *permit)
{
    permit->locked = false;
    return !thread ||
           likely(!thread->arena.record->limit_bytes && !thread->arena.scopes.task_depth) ||
           limit_check(thread, size, replaced_size, caller, permit);
}

static inline void limit_release(struct permit permit)
{
    if (unlikely(permit.locked))
        lock_release(&limit_lock);
}
