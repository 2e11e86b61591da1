/* The steps of a heap call that the quick way and the long way share. The thread is inside the
 * shim. */
#pragma once

#include "interpose/heap/allocator.h"
#include "interpose/heap/sampling.h"
#include "stats/count/quick.h"

#define INLINE inline __attribute__((always_inline))

/* Blocks must start at least a granule apart, to have a slot each. With jemalloc that also aligns
 * them as glibc does. */
static INLINE size_t request_for(size_t size)
{
    return allocator.page_use == BLOCKS_32_APART ? size : higher(size, GRANULE_BYTES);
}

/* The word is NULL without memory. */
static INLINE struct stamp_place place_for_new_block(const void *block, size_t usable_bytes)
{
    struct stamp_place place;
    size_t kind = page_kind_for(block, usable_bytes);
    return likely(stamp_find_in_kind(block, kind, &place)) ? place
                                                           : stamp_table_add_page(block, kind);
}

/* Whether the thread's cache may keep a block of this page. */
static INLINE bool is_cacheable(size_t kind)
{
    return allocator.is_cached && kind < SMALL_CLASSES;
}

/* The block is NULL if the allocator must be asked for just this one. */
static INLINE struct cached_block take_cached(struct thread *thread, size_t size_class)
{
    struct cached_block taken = cache_take(&thread->cache, size_class);
    return taken.block || !allocator.is_cached ? taken : cache_refill(&thread->cache, size_class);
}

static INLINE size_t usable_bytes_in(size_t kind, void *block, size_t size)
{
    return kind < SMALL_CLASSES ? small_class_bytes[kind] : allocator.usable_bytes(block, size);
}

static INLINE void stamp_new_block(struct thread *thread, void *block, struct stamp_place place,
                                   size_t size, const struct account *account, struct caller caller)
{
    struct stamp stamp = {size, first_origin + account->origin, false};
    if (size == 0 || size_kind_of(size) == LARGE || arena_reaches_sample(&thread->arena, size))
        stamp.sampled = sampling_consider(
            thread, &(struct new_block){block, size, place.word, account->origin}, caller);
    stamp_write(place, (uintptr_t)block, stamp);
    thread->latest_block = block;
}

/* `sample` is NULL unless the block has one. */
static INLINE void count_freed_block(struct thread *thread, struct freed_block freed,
                                     size_t usable_bytes, const struct sample *sample)
{
    struct arena *arena = &thread->arena;
    if (sample && arena_is_at_new_high(arena))
        arena_note_high(arena);
    if (sample)
        sampling_count_free(thread, sample, freed);
    arena_add_rounding(&arena->stored->counts.extra_freed_bytes, freed.size_class, usable_bytes);
    arena_count_free(arena, freed);
}

static INLINE void give_back_block(struct thread *thread, void *block, struct stamp_place place,
                                   int flags)
{
    if (!thread || !is_cacheable(place.kind) ||
        !cache_put(&thread->cache, place.kind, (struct cached_block){block, place.word}))
        allocator.release(block, flags);
}
