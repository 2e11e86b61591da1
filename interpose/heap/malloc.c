#include "interpose/heap/quick.h"

#include <errno.h>

static APART void *allocate_uncached(size_t size, int flags)
{
    struct cached_block taken = take_from_jemalloc(size);
    return likely(taken.block) ? hand_out(self.thread, taken, size, flags)
                               : heap_allocate(size, flags);
}

static APART void *allocate_sampled(size_t size, int flags)
{
    struct thread *thread = self.thread;
    struct cached_block taken = take(thread, size);
    if (unlikely(!taken.block))
        return heap_allocate(size, flags);
    int64_t gate = shim_step_in(thread);
    count_and_sample(thread, taken, size);
    shim_step_back(thread, gate);
    return zero_if_asked(taken.block, size, flags);
}

static INLINE void *allocate_small(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (!may_allocate(thread, size))
        return heap_allocate(size, flags);
    if (unlikely(arena_reaches_sample(&thread->arena, size)))
        return allocate_sampled(size, flags);
    struct cached_block taken = cache_take(&thread->cache, small_class_of(size));
    return likely(taken.block) ? hand_out(thread, taken, size, flags)
                               : allocate_uncached(size, flags);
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
