#include "interpose/heap/quick.h"
#include "interpose/heap/sites.h"

#include <errno.h>

/* For a thread that is inside the shim. NULL, with nothing done, leaves the call to the long way.
 */
static INLINE void *take_block(struct thread *thread, struct small_size size, int flags,
                               struct stamp_place *place)
{
    if (allocator.is_cached) {
        struct cached_block taken = take_cached(thread, size.size_class);
        *place = (struct stamp_place){taken.stamp, (uint8_t)size.size_class, 0};
        return likely(taken.block) ? zero_if_asked(taken.block, size.bytes, flags) : NULL;
    }
    void *block = allocator.allocate(request_for(size.bytes), flags);
    if (unlikely(!block))
        return NULL;
    size_t usable_bytes = allocator.usable_bytes(block, size.bytes);
    *place = place_for_new_block(block, usable_bytes);
    if (unlikely(!place->word)) {
        allocator.release(block, 0);
        return NULL;
    }
    arena_add_rounding(&thread->arena.stored->counts.extra_allocated_bytes, size.size_class,
                       usable_bytes);
    return block;
}

/* `known` is NULL if the caller is yet to be looked up. */
static INLINE void *allocate_inside(struct thread *thread, size_t bytes, int flags,
                                    struct caller caller, const struct known_caller *known)
{
    if (!arena_can_allocate_quickly(&thread->arena, bytes))
        return heap_allocate(bytes, flags, caller);
    struct small_size size = small_size_of(bytes);
    struct stamp_place place;
    int64_t generation = shim_step_in(thread);
    struct account *account = known ? known->account : sites_account_for(thread, caller, SMALL);
    void *block = likely(account) ? take_block(thread, size, flags, &place) : NULL;
    if (likely(block)) {
        stamp_new_block(thread, block, place, bytes, account, caller);
        arena_count_down(&thread->arena, bytes);
        arena_add_allocation(&thread->arena, account, bytes, size.size_class);
    }
    shim_step_back(thread, generation);
    return likely(block) ? block : heap_allocate(bytes, flags, caller);
}

APART void *allocate_for(size_t bytes, int flags, struct caller caller)
{
    struct thread *thread = self.thread;
    if (bytes - 1 < SMALL_MAX_BYTES && may_go_quickly(thread))
        return allocate_inside(thread, bytes, flags, caller, NULL);
    return heap_allocate(bytes, flags, caller);
}

APART void *allocate_uncached(size_t bytes, int flags, const struct known_caller *known)
{
    return allocate_inside(self.thread, bytes, flags, CALLER, known);
}

APART void *allocate_otherwise(size_t bytes, int flags)
{
    struct thread *thread = self.thread;
    void *block;
    if (!allocator.is_cached || !may_allocate(thread, bytes) || !thread->callers.count)
        return allocate_for(bytes, flags, CALLER);
    const struct known_caller *known =
        known_callers_find(&thread->callers, CALLER, thread->caller_context);
    if (known && try_allocate(thread, bytes, known, &block))
        return zero_if_asked(block, bytes, flags);
    return allocate_for(bytes, flags, CALLER);
}

EXPORTED void *malloc(size_t size)
{
    return allocate(size, 0, CALLER_FRAME);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
        return heap_refuse(ENOMEM);
    own_record_expect_threads(); /* pthread_create comes here first, for the thread's storage */
    return allocate(bytes, ZEROED, CALLER_FRAME);
}
