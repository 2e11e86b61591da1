#include "interpose/heap/quick.h"

#include <errno.h>

static COLD void *allocate_after_all(size_t size, int flags)
{
    self.thread->calls_until_tick++;
    return heap_allocate(size, flags);
}

static APART void *allocate_uncached(size_t size, int flags)
{
    struct cached_block taken = take_from_jemalloc(size);
    return likely(taken.block) ? hand_out(self.thread, taken, size, flags)
                               : allocate_after_all(size, flags);
}

static APART void *allocate_sampled(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (!passes_tick(thread))
        return heap_allocate(size, flags);
    struct cached_block taken = take(thread, size);
    if (unlikely(!taken.block))
        return allocate_after_all(size, flags);
    int64_t gate = shim_step_in(thread);
    bool sampled = sampling_consider(thread, taken.block, size, __builtin_frame_address(0));
    arena_allocate_quickly(&thread->arena, size);
    stamp(thread, taken.entries, size, sampled);
    thread->gate = gate;
    shim_step_out();
    return flags & ZEROED ? memset(taken.block, 0, in_granules(size)) : taken.block;
}

static INLINE void *allocate(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (!may_allocate(thread, size))
        return heap_allocate(size, flags);
    if (unlikely(!sampling_passes_over(thread, size)))
        return allocate_sampled(size, flags);
    if (!passes_tick(thread))
        return heap_allocate(size, flags);
    struct cached_block taken = cache_take(&thread->cache, small_class_of(size));
    return likely(taken.block) ? hand_out(thread, taken, size, flags)
                               : allocate_uncached(size, flags);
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
