/* Timing the allocator, in the calls that are ticks. */
#pragma once

#include "interpose/shim.h"
#include "stats/count/arena_quick.h"

#pragma GCC visibility push(hidden)

enum { NOT_TIMED = -1 };

void tick_finish(struct thread *thread, int64_t started_ns, enum pause_call call, size_t size);

/* These two go around the call into the allocator, before it is counted. `thread` may be NULL. */
static inline int64_t tick_begin(const struct thread *thread, enum pause_call call)
{
    return thread && unlikely(arena_tick_is_due(&thread->arena, call)) ? shim_now_ns() : NOT_TIMED;
}

static inline void tick_end(struct thread *thread, int64_t started_ns, enum pause_call call,
                            size_t size)
{
    if (unlikely(started_ns != NOT_TIMED))
        tick_finish(thread, started_ns, call, size);
}

#pragma GCC visibility pop
