#include "interpose/heap/steps.h"

struct exchange {
    struct block_cache *cache;
    size_t size_class;
    struct cached_block block;
};

static void refill(void *context)
{
    struct exchange *exchange = context;
    exchange->block = cache_refill(exchange->cache, exchange->size_class);
}

struct cached_block refill_cache(struct thread *thread, size_t size_class)
{
    struct exchange exchange = {.cache = &thread->cache, .size_class = size_class};
    shim_call(thread, refill, &exchange);
    return exchange.block;
}

static void spill(void *context)
{
    const struct exchange *exchange = context;
    cache_spill(exchange->cache, exchange->size_class, exchange->block.block);
}

void spill_cache(struct thread *thread, struct cached_block freed, size_t size_class)
{
    shim_call(thread, spill, &(struct exchange){&thread->cache, size_class, freed});
}
