/* How long blocks live: sampled ones, or every one when every stack is taken. The thread is inside
 * the shim. */
#pragma once

#include "interpose/heap/thread.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/cpu.h"
#include "interpose/platform/sandbox.h"
#include "stats/profile/profile.h"
#include "stats/sites/lifetimes.h"

/* Good to a few microseconds. */
static inline int64_t ages_now_ns(struct thread *thread)
{
    if (unlikely(sandbox_forbids_clock))
        return thread->clock_ns = larger(clock_now_ns(), thread->clock_ns);
    uint64_t ticks = cpu_ticks();
    if (unlikely(ticks - thread->clock_ticks > cpu_ticks_in_a_moment())) {
        thread->clock_ticks = ticks;
        thread->clock_ns = clock_now_ns();
    }
    return thread->clock_ns;
}

/* Returns whether the blocks were short-lived. */
static inline bool ages_count_death(struct thread *thread, int64_t born_ns, struct amount amount)
{
    int64_t age_ns = ages_now_ns(thread) - born_ns;
    struct amount *freed = &thread->arena.stored->counts.freed_by_age[lifetime_bucket_of(age_ns)];
    freed->blocks += amount.blocks;
    freed->bytes += amount.bytes;
    return age_ns <= SHORT_LIFE_NS;
}

/* With all stacks. Before the arena counts the free, while the origin is sure to last. */
static inline void ages_count_own_death(struct thread *thread, int64_t born_ns, uint32_t origin,
                                        size_t size)
{
    if (!ages_count_death(thread, born_ns, (struct amount){1, (int64_t)size}))
        threads_add(&origin_at(own_record, origin)->long_lived_bytes, (int64_t)size);
}

/* Adds the ages of live blocks that only this process knows. Runs in a dump: perhaps in a signal
 * handler, and while other threads allocate. */
void ages_complete(struct process *process);
