/* Timing the allocator, in the calls that are ticks. */
#pragma once

#include "interpose/heap/thread.h"
#include "interpose/platform/clock.h"
#include "stats/count/counting.h"

enum { NOT_TIMED = -1 };

void tick_finish(struct thread *thread, int64_t started_ns, enum pause_call call, size_t size);

/* Before the call is counted. Returns whether it is to be timed. `thread` may be NULL. */
static inline bool tick_if_due(struct thread *thread, enum pause_call call)
{
    if (!thread || likely(!arena_tick_is_due(&thread->arena, call)))
        return false;
    arena_tick(&thread->arena, call, clock_now_ns());
    return true;
}

/* These two go around the call into the allocator. */
static inline int64_t tick_begin(struct thread *thread, enum pause_call call)
{
    return tick_if_due(thread, call) ? clock_now_ns() : NOT_TIMED;
}

static inline void tick_end(struct thread *thread, int64_t started_ns, enum pause_call call,
                            size_t size)
{
    if (unlikely(started_ns != NOT_TIMED))
        tick_finish(thread, started_ns, call, size);
}
