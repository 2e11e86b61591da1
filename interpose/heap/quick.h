/* The quick way through malloc, realloc and free.
 *
 * It serves a small block from a known caller, with no lock, atomic update or system call. Anything
 * else leaves, before it has changed anything, by the long way in heap.c. Its cost is its number of
 * instructions, so every rare case is a tail call. These are the steps that the three share; in
 * malloc.c, free.c and realloc.c, the entry point comes last.
 */
#pragma once

#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/steps.h"
#include "stats/count/origins.h"

#include <stdlib.h>

#define APART __attribute__((noinline))

/* Not at start-up, after a fork, inside the shim, or when the process has news. */
static INLINE bool may_go_quickly(const struct thread *thread)
{
    return likely(thread->quick_generation == current_generation());
}

/* The same, and blocks are the private jemalloc's, and as a rule not sampled. */
static INLINE bool may_use_cache(const struct thread *thread)
{
    return likely(thread->cached_generation == current_generation());
}

static INLINE bool may_allocate(const struct thread *thread, size_t size)
{
    return likely(size - 1 < MOST_STAMPED_BYTES) && may_go_quickly(thread);
}

/* For a block that is this thread's, and not unusual. */
static INLINE bool find_plain_account(const struct thread *thread, stamp_word word,
                                      struct account **account)
{
    return likely(!(word & STAMP_UNUSUAL)) &&
           likely(own_account(shared_read(&stamp_owners[word >> STAMP_ORIGIN_SHIFT]),
                              thread->arena.quick_owner, account));
}

/* For a block of the private jemalloc, once the arena has counted down. */
static INLINE void count_and_stamp(struct thread *thread, struct cached_block taken,
                                   struct small_size size, const struct known_caller *known)
{
    *taken.stamp = known->stamp + (stamp_word)size.bytes;
    thread->latest_block = taken.block;
    arena_add_allocation(&thread->arena, known->account, size.bytes, size.size_class);
}

static INLINE void *zero_if_asked(void *block, size_t size, int flags)
{
    return flags & ZEROED ? memset(block, 0, of_unknown_length(round_up(size, GRANULE_BYTES)))
                          : block;
}

/* For any caller and any block. */
void *allocate_for(size_t bytes, int flags, struct caller caller);

/* The ways on from `allocate`, which find the caller themselves. Were they no tail calls, they
 * would find the entry point, whose frame is then left out of the stack. */
void *allocate_otherwise(size_t bytes, int flags);
__attribute__((nonnull)) void *allocate_uncached(size_t bytes, int flags,
                                                 const struct known_caller *known);

static INLINE bool try_allocate(struct thread *thread, size_t bytes,
                                const struct known_caller *known, void **block)
{
    struct small_size size = small_size_of(bytes);
    struct cached_block taken = cache_peek(&thread->cache, size.size_class);
    if (unlikely(!taken.block) || !arena_try_count_down(&thread->arena, bytes))
        return false;
    cache_pop(&thread->cache, size.size_class);
    count_and_stamp(thread, taken, size, known);
    *block = taken.block;
    return true;
}

static INLINE void *allocate(size_t bytes, int flags, const uintptr_t *frame)
{
    struct thread *thread = self.thread;
    const struct known_caller *known;
    void *block;
    if (!may_allocate(thread, bytes) ||
        unlikely(
            !known_callers_find_quickly(&thread->callers, frame, thread->caller_context, &known)))
        return allocate_otherwise(bytes, flags);
    return try_allocate(thread, bytes, known, &block) ? zero_if_asked(block, bytes, flags)
                                                      : allocate_uncached(bytes, flags, known);
}
