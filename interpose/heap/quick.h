/* The quick way through malloc, realloc and free.
 *
 * It serves a small, regular block from jemalloc, with no lock, atomic update or system call.
 * Anything else leaves, before it has changed anything, by the long way in heap.c. Every rare case
 * is a tail call, so that the common one stays short.
 */
#pragma once

#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/side_table.h"
#include "interpose/sampling.h"
#include "stats/count/arena_quick.h"

#include <stdlib.h>

#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

/* It is shut at start-up, after a fork, inside the shim, and whenever the process has news. */
static INLINE bool gate_is_open(const struct thread *thread)
{
    return likely(thread->gate == current_generation());
}

static INLINE bool is_tiny(size_t size)
{
    return size <= TINY_MAX_BYTES;
}

/* Every block is 16-byte aligned, as with glibc. */
static INLINE size_t in_granules(size_t size)
{
    return round_up(size, GRANULE_BYTES);
}

static INLINE bool may_allocate(const struct thread *thread, size_t size)
{
    return likely(size - 1 < SMALL_MAX_BYTES) && gate_is_open(thread) &&
           likely(arena_can_allocate_quickly(&thread->arena, size)) &&
           likely(!is_tiny(size) || thread->tiny_key);
}

/* No block means no memory, or the first block of a region: the long way knows what to do. */
static INLINE struct cached_block take_from_jemalloc(size_t size)
{
    struct cached_block taken = {jemalloc_malloc(in_granules(size)), NULL};
    if (likely(taken.block && side_table_find_quickly(taken.block, &taken.entries)))
        return taken;
    jemalloc_free(taken.block);
    return (struct cached_block){0};
}

static INLINE struct cached_block take(struct thread *thread, size_t size)
{
    struct cached_block taken = cache_take(&thread->cache, small_class_of(size));
    return taken.block ? taken : take_from_jemalloc(size);
}

static INLINE void stamp(const struct thread *thread, stamp_entry *entries, size_t size,
                         bool sampled)
{
    uint32_t stored_size = (uint32_t)size - 1;
    if (is_tiny(size))
        *entries = (stamp_entry)(thread->tiny_key | stored_size << TINY_SIZE_SHIFT |
                                 (sampled ? TINY_SAMPLED : 0));
    else
        store_two(entries,
                  thread->wide_key | stored_size << WIDE_SIZE_SHIFT | (sampled ? WIDE_SAMPLED : 0));
}

static INLINE void *zero_if_asked(void *block, size_t size, int flags)
{
    return flags & ZEROED ? memset(block, 0, of_unknown_length(in_granules(size))) : block;
}

static INLINE void *hand_out(struct thread *thread, struct cached_block taken, size_t size,
                             int flags)
{
    arena_allocate_quickly(&thread->arena, size);
    stamp(thread, taken.entries, size, false);
    return zero_if_asked(taken.block, size, flags);
}

/* For a caller that has stepped into the shim. */
static INLINE void count_and_sample(struct thread *thread, struct cached_block taken, size_t size)
{
    bool sampled = sampling_consider(thread, taken.block, size, __builtin_frame_address(0));
    arena_allocate_quickly(&thread->arena, size);
    stamp(thread, taken.entries, size, sampled);
}

/* These two match a regular block of the thread's current origin that is not sampled. */
static INLINE bool is_current_wide(const struct thread *thread, uint32_t entries, size_t *size)
{
    size_t size_bits = entries ^ thread->wide_key;
    if (size_bits & WIDE_KEY_BITS)
        return false;
    *size = (size_bits >> WIDE_SIZE_SHIFT) + 1;
    /* Telling the compiler so saves a test. */
    if (is_tiny(*size))
        __builtin_unreachable();
    return true;
}

static INLINE bool is_current_tiny(const struct thread *thread, uint32_t entries, size_t *size)
{
    *size = tiny_size(entries);
    return (entries & TINY_KEY_BITS) == thread->tiny_key && thread->tiny_key;
}

static INLINE void give_back(struct thread *thread, struct cached_block freed, size_t size)
{
    size_t size_class = small_class_of(size);
    if (is_tiny(size))
        *freed.entries = 0;
    else
        store_two(freed.entries, 0);
    if (!cache_put(&thread->cache, size_class, freed))
        jemalloc_sdallocx(freed.block, in_granules(size), 0);
}
