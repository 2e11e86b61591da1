#include "interpose/heap/cache.h"

#include "interpose/heap/jemalloc.h"
#include "interpose/heap/jemalloc_calls.h"

#include <string.h>

static size_t capacity_of(size_t size_class)
{
    int64_t blocks = CACHE_CLASS_BYTES / small_class_bytes[size_class];
    return (size_t)smaller(larger(blocks, CACHE_LEAST_BLOCKS), CACHE_MOST_BLOCKS);
}

void cache_open(struct block_cache *cache)
{
    /* A thread that went without notice has left its blocks to the next. */
    if (cache->tops[0])
        cache_flush(cache);
    struct cached_block *bottom = cache->slots;
    cache->is_open = allocator.is_cached;
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        size_t blocks = capacity_of(size_class);
        cache->tops[size_class] = bottom;
        cache->ends[size_class] = bottom + (cache->is_open ? blocks : 0);
        bottom += blocks + 1;
    }
}

struct cached_block cache_refill(struct block_cache *cache, size_t size_class)
{
    struct cached_block *bottom = cache->tops[size_class];
    struct cached_block *slot = cache->ends[size_class];
    size_t bytes = small_class_bytes[size_class];
    struct stamp_place place = {0};
    if (!jemalloc_is_usable())
        return (struct cached_block){0};
    /* From the top down, so that they are handed out in jemalloc's order. */
    for (uintptr_t following = 1; slot > bottom; slot--) {
        void *block = jemalloc_malloc(bytes);
        if ((uintptr_t)block == following && following % PAGE_BYTES >= bytes) {
            place.word++;
        } else if (unlikely(!stamp_find_in_kind(block, size_class, &place)) &&
                   !(block && (place = stamp_table_add_page(block, size_class)).word)) {
            jemalloc_free(block);
            break;
        }
        following = (uintptr_t)block + bytes;
        *slot = (struct cached_block){block, place.word};
    }
    size_t count = (size_t)(cache->ends[size_class] - slot);
    if (unlikely(slot > bottom))
        memmove(bottom + 1, slot + 1, count * sizeof *slot);
    cache->tops[size_class] = bottom + count;
    return cache_take(cache, size_class);
}

void cache_spill(struct block_cache *cache, size_t size_class, void *block)
{
    size_t bytes = small_class_bytes[size_class];
    struct cached_block *top = cache->tops[size_class];
    if (!top->block || !jemalloc_is_usable()) {
        allocator.release(block, 0);
        return;
    }
    jemalloc_sdallocx(block, bytes, 0);
    for (const struct cached_block *half = top - capacity_of(size_class) / 2; top > half; top--)
        jemalloc_sdallocx(top->block, bytes, 0);
    cache->tops[size_class] = top;
}

void cache_flush(struct block_cache *cache)
{
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        for (void *block; (block = cache_take(cache, size_class).block);)
            allocator.release(block, 0);
    }
}

void cache_close(struct block_cache *cache)
{
    cache_flush(cache);
    cache->is_open = false;
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++)
        cache->ends[size_class] = cache->tops[size_class];
}
