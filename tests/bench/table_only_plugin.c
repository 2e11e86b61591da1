/* A preload that shows what a side table costs by itself. It writes each block's size beside the
 * heap and reads it back at the free, and does nothing else that a profiler must. */
#include "interpose/heap/jemalloc.h"

#include <stdlib.h>

/* Addresses 4 GiB apart share an entry, which does no harm here. */
static volatile uint16_t sizes[1 << 28];
static volatile size_t freed_bytes;

static volatile uint16_t *entry_of(const void *block)
{
    return &sizes[(uintptr_t)block / 16 % COUNT_OF(sizes)];
}

static void *stamped(void *block, size_t size)
{
    *entry_of(block) = (uint16_t)size;
    return block;
}

static void *unstamped(void *block)
{
    freed_bytes += *entry_of(block);
    return stamped(block, 0);
}

void *jemalloc_calloc(size_t count, size_t size);
void *jemalloc_realloc(void *block, size_t size);

void *malloc(size_t size)
{
    return stamped(jemalloc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
    return stamped(jemalloc_calloc(count, size), count * size);
}

void *realloc(void *block, size_t size)
{
    return stamped(jemalloc_realloc(unstamped(block), size), size);
}

void free(void *block)
{
    if (block)
        jemalloc_free(unstamped(block));
}
