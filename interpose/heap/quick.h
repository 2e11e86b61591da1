/* The quick way through malloc, realloc and free.
 *
 * It serves a small block from a known caller, with no lock, atomic update or system call. Anything
 * else leaves, before it has changed anything, by the long way in heap.c. Every rare case is a tail
 * call, so that the common one stays short. These are the steps that the three share; in malloc.c,
 * free.c and realloc.c, the entry point comes last.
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

/* For a block of the private jemalloc. */
static INLINE void count_and_stamp(struct thread *thread, struct cached_block taken,
                                   struct small_size size, const struct known_caller *known)
{
    *taken.stamp = known->stamp + small_class_bytes[size.size_class] - (stamp_word)size.bytes;
    thread->latest_block = taken.block;
    arena_add_allocation(&thread->arena, known->account, size);
}

/* For a block that is this thread's, and not unusual. */
static INLINE bool find_plain_account(const struct thread *thread, stamp_word word,
                                      struct account **account)
{
    return likely(!(word & STAMP_UNUSUAL)) &&
           likely(own_account(shared_read(&stamp_owners[word >> STAMP_ORIGIN_SHIFT]),
                              thread->arena.quick_owner, account));
}

static INLINE struct small_size plain_size(stamp_word word, const struct page_kind *kind)
{
    return (struct small_size){(size_t)kind->top_bytes - (word & SLACK_MASK), kind->size_class};
}

static INLINE bool may_allocate(const struct thread *thread, size_t size)
{
    return likely(size - 1 < SMALL_MAX_BYTES) && may_go_quickly(thread);
}

/* The ways on from `allocate`: for any caller or block, and for one that the cache lacks. */
void *allocate_otherwise(size_t bytes, int flags, struct caller caller);
void *allocate_uncached(size_t bytes, int flags, struct caller caller,
                        const struct known_caller *known);

static INLINE bool know_call(const struct thread *thread, size_t bytes, const uintptr_t *frame,
                             const struct known_caller **known)
{
    return may_allocate(thread, bytes) &&
           likely(known_callers_find_quickly(&thread->callers, frame, thread->caller_context,
                                             known)) &&
           arena_can_allocate_quickly(&thread->arena, bytes) &&
           likely(!arena_reaches_sample(&thread->arena, bytes));
}

static INLINE void *zero_if_asked(void *block, size_t size, int flags)
{
    return flags & ZEROED ? memset(block, 0, of_unknown_length(round_up(size, GRANULE_BYTES)))
                          : block;
}

/* `frame` is that of the running entry point. */
static INLINE void *allocate(size_t bytes, int flags, const uintptr_t *frame)
{
    struct thread *thread = self.thread;
    const struct known_caller *known;
    if (!know_call(thread, bytes, frame, &known))
        return allocate_otherwise(bytes, flags, caller_of(frame));
    struct small_size size = small_size_of(bytes);
    struct cached_block taken = cache_take(&thread->cache, size.size_class);
    if (unlikely(!taken.block))
        return allocate_uncached(bytes, flags, caller_of(frame), known);
    count_and_stamp(thread, taken, size, known);
    return zero_if_asked(taken.block, bytes, flags);
}
