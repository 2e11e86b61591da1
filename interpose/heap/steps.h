/* The steps of a heap call that the quick way and the long way share. The thread is inside the
 * shim. */
#pragma once

#include "interpose/heap/ages.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/sampling.h"
#include "interpose/platform/environment.h"
#include "stats/count/quick.h"

#define INLINE inline __attribute__((always_inline))

/* What makes the steps differ. Where it is a constant, the code for the others is left out. */
struct mode {
    bool is_cached;
    bool takes_all_stacks;
};

static INLINE struct mode present_mode(void)
{
    return (struct mode){allocator.is_cached, shim_settings.stacks == STACKS_ALL};
}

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
    return likely(!shared_read(&stamps_are_being_swept) && stamp_find_in_kind(block, kind, &place))
               ? place
               : stamp_table_reserve(block, kind);
}

/* After a failed realloc. The block's old place may have been swept away meanwhile. */
static inline void stamp_again(void *block, size_t usable_bytes, struct stamp stamp)
{
    struct stamp_place place = place_for_new_block(block, usable_bytes);
    if (place.word)
        stamp_write(place, (uintptr_t)block, stamp);
    else if (own_record)
        record_note(own_record, SHORTFALL_UNCOUNTED_CALLS);
}

/* Whether the thread's cache may keep a block of this page. */
static INLINE bool is_cacheable(size_t kind)
{
    return allocator.is_cached && kind < SMALL_CLASSES;
}

/* Whether it is a block that the private jemalloc gave before it gave way. It needs the shim stack.
 */
static INLINE bool is_left_over(size_t kind, struct mode mode)
{
    return !mode.is_cached && kind < SMALL_CLASSES && allocator.owns;
}

/* cache_refill and cache_spill, on the shim's stack. */
struct cached_block refill_cache(struct thread *thread, size_t size_class);
void spill_cache(struct thread *thread, struct cached_block freed, size_t size_class);

/* The block is NULL if the allocator must be asked for just this one. */
static INLINE struct cached_block take_cached(struct thread *thread, size_t size_class)
{
    struct cached_block taken = cache_take(&thread->cache, size_class);
    return taken.block || !allocator.is_cached ? taken : refill_cache(thread, size_class);
}

static INLINE size_t usable_bytes_in(size_t kind, void *block, size_t size)
{
    return kind < SMALL_CLASSES ? small_class_bytes[kind] : allocator.usable_bytes(block, size);
}

static INLINE void stamp_new_block(struct thread *thread, void *block, struct stamp_place place,
                                   struct stamp stamp, struct mode mode)
{
    if (mode.takes_all_stacks)
        *stamp_birth_ns(place.word) = ages_now_ns(thread);
    stamp_write(place, (uintptr_t)block, stamp);
    thread->latest_block = block;
}

static INLINE void give_back_cached(struct thread *thread, struct cached_block freed,
                                    size_t size_class)
{
    if (unlikely(!cache_put(&thread->cache, size_class, freed)))
        spill_cache(thread, freed, size_class);
}

static INLINE void give_back_block(struct thread *thread, void *block, struct stamp_place place,
                                   int flags)
{
    if (thread && is_cacheable(place.kind))
        give_back_cached(thread, (struct cached_block){block, place.word}, place.kind);
    else
        allocator.release(block, flags);
}
