/* A thread's last few freed small blocks, kept in front of jemalloc.
 *
 * Reusing one is shorter than a trip through jemalloc's own cache, and skips the stamp table too,
 * since the place of the block's stamp is kept with it. That pays for much of the counting. A
 * cached block is free in every other respect: it has no stamp, and nothing is written into it.
 */
#pragma once

#include "interpose/heap/stamp_table.h"

/* A class keeps CACHE_CLASS_BYTES of blocks, within these bounds: under 200 KiB in all. */
enum { CACHE_CLASS_BYTES = 8 * KIB, CACHE_LEAST_BLOCKS = 4, CACHE_MOST_BLOCKS = 32 };

struct cached_block {
    void *block;
    stamp_word *stamp;
};

/* Zeroed, it must be opened before use. */
struct block_cache {
    struct cached_block *tops[SMALL_CLASSES]; /* at an empty slot when the class has none */
    struct cached_block *ends[SMALL_CLASSES];
    bool is_open;
    struct cached_block slots[SMALL_CLASSES * (CACHE_MOST_BLOCKS + 1)];
};

/* With another allocator than the private jemalloc, it keeps nothing. */
void cache_open(struct block_cache *cache);

/* For a class that has none: takes a run of blocks from jemalloc, and gives the first. That is NULL
 * without memory, or if the cache keeps nothing. The thread is inside the shim. */
struct cached_block cache_refill(struct block_cache *cache, size_t size_class);

/* For a class that is full: gives jemalloc this block, and half of the others. */
void cache_spill(struct block_cache *cache, size_t size_class, void *block);

/* Gives every block back to jemalloc. */
void cache_flush(struct block_cache *cache);

/* Flushes, and keeps nothing from then on. */
void cache_close(struct block_cache *cache);

/* The block is NULL if there is none. */
static inline struct cached_block cache_peek(const struct block_cache *cache, size_t size_class)
{
    return *cache->tops[size_class];
}

static inline void cache_pop(struct block_cache *cache, size_t size_class)
{
    cache->tops[size_class]--;
}

static inline struct cached_block cache_take(struct block_cache *cache, size_t size_class)
{
    struct cached_block taken = cache_peek(cache, size_class);
    if (likely(taken.block))
        cache_pop(cache, size_class);
    return taken;
}

static inline bool cache_put(struct block_cache *cache, size_t size_class,
                             struct cached_block freed)
{
    if (unlikely(cache->tops[size_class] == cache->ends[size_class]))
        return false;
    struct cached_block *slot = cache->tops[size_class] + 1;
    slot->block = freed.block;
    forget_loaded_values();
    slot->stamp = freed.stamp;
    forget_loaded_values();
    cache->tops[size_class] = slot;
    return true;
}
