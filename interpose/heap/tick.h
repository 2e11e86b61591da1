/* About one call in a thousand is timed, and lets the timeline move on. The gaps are random, so
 * that they do not fall in step with the allocator's own rhythms. */
#pragma once

#include "interpose/shim.h"

#pragma GCC visibility push(hidden)

enum { NOT_TIMED = -1 };

void tick_finish(struct thread *thread, int64_t started_ns, enum pause_call call, size_t size);

/* Draws the number of calls until the thread's next tick. */
void tick_wind_up(struct thread *thread);

/* These two go around the call into the allocator. `thread` may be NULL. */
static inline int64_t tick_begin(struct thread *thread)
{
    return thread && unlikely(--thread->calls_until_tick < 0) ? shim_now_ns() : NOT_TIMED;
}

static inline void tick_end(struct thread *thread, int64_t started_ns, enum pause_call call,
                            size_t size)
{
    if (unlikely(started_ns != NOT_TIMED))
        tick_finish(thread, started_ns, call, size);
}

#pragma GCC visibility pop
