#include "interpose/heap/cache.h"

#include "interpose/heap/jemalloc.h"

void cache_open(struct block_cache *cache)
{
    /* A thread that went without notice has left its blocks to the next. */
    if (cache->tops[0])
        cache_flush(cache);
    struct cached_block *bottom = cache->slots;
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        int64_t blocks = CACHE_CLASS_BYTES / size_class_bytes(size_class);
        blocks = smaller(larger(blocks, CACHE_LEAST_BLOCKS), CACHE_MOST_BLOCKS);
        cache->tops[size_class] = bottom;
        cache->ends[size_class] = bottom + blocks;
        bottom += blocks + 1;
    }
}

void cache_flush(struct block_cache *cache)
{
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        for (void *block; (block = cache_take(cache, size_class).block);)
            jemalloc_free(block);
    }
}

void cache_close(struct block_cache *cache)
{
    cache_flush(cache);
    for (size_t size_class = 0; size_class < SMALL_CLASSES; size_class++)
        cache->ends[size_class] = cache->tops[size_class];
}
