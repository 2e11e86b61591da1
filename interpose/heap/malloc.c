#include "interpose/heap/quick.h"

#include <errno.h>

static INLINE void *zero_if_asked(void *block, size_t size, int flags)
{
    return flags & ZEROED ? memset(block, 0, of_unknown_length(in_granules(size))) : block;
}

static APART void *allocate_uncached(struct small_size size, int flags)
{
    struct cached_block taken = take_from_jemalloc(size);
    if (unlikely(!taken.block))
        return heap_allocate(size.bytes, flags);
    count_and_stamp(self.thread, taken.entries, size, false);
    return zero_if_asked(taken.block, size.bytes, flags);
}

static APART void *allocate_sampled(struct small_size size, int flags)
{
    struct thread *thread = self.thread;
    struct cached_block taken = take(thread, size);
    if (unlikely(!taken.block))
        return heap_allocate(size.bytes, flags);
    int64_t quick_generation = shim_step_in(thread);
    sample_count_and_stamp(thread, taken, size);
    shim_step_back(thread, quick_generation);
    return zero_if_asked(taken.block, size.bytes, flags);
}

static INLINE void *allocate_small(size_t bytes, int flags)
{
    struct thread *thread = self.thread;
    if (!may_allocate(thread, bytes))
        return heap_allocate(bytes, flags);
    struct small_size size = small_size_of(bytes);
    if (unlikely(arena_reaches_sample(&thread->arena, bytes)))
        return allocate_sampled(size, flags);
    struct cached_block taken = cache_take(&thread->cache, size.size_class);
    if (unlikely(!taken.block))
        return allocate_uncached(size, flags);
    count_and_stamp(thread, taken.entries, size, false);
    return zero_if_asked(taken.block, bytes, flags);
}

/* Each kind of stamp gets code of its own, which need not ask again. */
static INLINE void *allocate(size_t size, int flags)
{
    if (likely(size > TINY_MAX_BYTES && size <= SMALL_MAX_BYTES))
        return allocate_small(size, flags);
    if (size > 0 && is_tiny(size))
        return allocate_small(size, flags);
    return heap_allocate(size, flags);
}

EXPORTED void *malloc(size_t size)
{
    return allocate(size, 0);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
        return heap_refuse(ENOMEM);
    return allocate(bytes, ZEROED);
}
