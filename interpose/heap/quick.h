/* The quick way through malloc, realloc and free.
 *
 * It serves a small, regular block from jemalloc, with no lock, atomic update or system call.
 * Anything else leaves, before it has changed anything, by the long way in heap.c. Every rare case
 * is a tail call, so that the common one stays short. These are the steps that the three share; in
 * malloc.c, free.c and realloc.c, the entry point comes last.
 */
#pragma once

#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/sampling.h"
#include "interpose/heap/side_table.h"
#include "stats/count/arena_quick.h"

#include <stdlib.h>

#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

/* It is shut at start-up, after a fork, inside the shim, and whenever the process has news. */
static INLINE bool may_go_quickly(const struct thread *thread)
{
    return likely(thread->quick_generation == current_generation());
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
    return likely(size - 1 < SMALL_MAX_BYTES) && may_go_quickly(thread) &&
           arena_can_allocate_quickly(&thread->arena, size) &&
           likely(!is_tiny(size) || thread->tiny_key);
}

/* No block means no memory, or the first block of a region: the long way knows what to do. */
static INLINE struct cached_block take_from_jemalloc(struct small_size size)
{
    void *block = jemalloc_malloc(in_granules(size.bytes));
    struct table_place place;
    if (unlikely(!block || !side_table_find_quickly(block, &place))) {
        jemalloc_free(block);
        return (struct cached_block){0};
    }
    place_note_class(place, size.size_class);
    return (struct cached_block){block, place.entries};
}

static INLINE struct cached_block take(struct thread *thread, struct small_size size)
{
    struct cached_block taken = cache_take(&thread->cache, size.size_class);
    return taken.block ? taken : take_from_jemalloc(size);
}

static INLINE void count_and_stamp(struct thread *thread, stamp_entry *entries,
                                   struct small_size size, bool sampled)
{
    uint32_t stored_size = (uint32_t)size.bytes - 1;
    arena_allocate_quickly(&thread->arena, size);
    if (is_tiny(size.bytes))
        *entries = (stamp_entry)(thread->tiny_key | stored_size << TINY_SIZE_SHIFT |
                                 (sampled ? TINY_SAMPLED : 0));
    else
        store_two(entries,
                  thread->wide_key | stored_size << WIDE_SIZE_SHIFT | (sampled ? WIDE_SAMPLED : 0));
}

/* For a caller that has stepped into the shim. */
static INLINE void sample_count_and_stamp(struct thread *thread, struct cached_block taken,
                                          struct small_size size)
{
    bool sampled = sampling_consider(thread, taken.block, size.bytes, __builtin_frame_address(0));
    count_and_stamp(thread, taken.entries, size, sampled);
}

/* Finds a block that the program hands back. Its class is right if its stamp is regular. */
static INLINE bool look_up(void *block, struct cached_block *found, size_t *size_class)
{
    struct table_place place;
    if (!side_table_find_quickly(block, &place))
        return false;
    *found = (struct cached_block){block, place.entries};
    *size_class = shared_read(place.page_class);
    return true;
}

/* Whether the block is regular, not sampled, and of the thread's current origin. `size` comes
 * with its class, and then has its bytes too. */
static INLINE bool read_if_current(const struct thread *thread, const stamp_entry *entries,
                                   struct small_size *size)
{
    if (unlikely(size->size_class == TINY_CLASS)) {
        size->bytes = tiny_size(*entries);
        return (*entries & TINY_KEY_BITS) == thread->tiny_key && thread->tiny_key;
    }
    uint32_t size_bits = load_two(entries) ^ thread->wide_key;
    size->bytes = (size_t)(size_bits >> WIDE_SIZE_SHIFT) + 1;
    return likely(!(size_bits & WIDE_KEY_BITS));
}

static INLINE void give_back(struct thread *thread, struct cached_block freed, size_t size_class)
{
    if (size_class == TINY_CLASS)
        *freed.entries = 0;
    else
        store_two(freed.entries, 0);
    if (!cache_put(&thread->cache, size_class, freed))
        jemalloc_sdallocx(freed.block, small_class_bytes[size_class], 0);
}
