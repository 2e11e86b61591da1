/* This library has no jemalloc. It never takes over, so no block of its can come up. */
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/jemalloc_calls.h"
#include "interpose/heap/jemalloc_pages.h"

bool jemalloc_take_over(struct allocator *native, bool (*may_grow)(void))
{
    (void)native, (void)may_grow;
    return false;
}

bool jemalloc_is_usable(void)
{
    return false;
}

struct chunk_totals jemalloc_pages_totals(void)
{
    return (struct chunk_totals){0};
}

void *jemalloc_malloc(size_t size)
{
    (void)size;
    __builtin_trap();
}

void jemalloc_free(void *block)
{
    (void)block;
    __builtin_trap();
}

void jemalloc_sdallocx(void *block, size_t size, int flags)
{
    (void)block, (void)size, (void)flags;
    __builtin_trap();
}
