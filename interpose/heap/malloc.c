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
        *place = (struct stamp_place){taken.stamp, page_kind_of(size.size_class)};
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

void *allocate_uncached(size_t bytes, int flags, struct caller caller,
                        const struct known_caller *known)
{
    struct thread *thread = self.thread;
    struct small_size size = small_size_of(bytes);
    struct stamp_place place;
    int64_t generation = shim_step_in(thread);
    void *block = take_block(thread, size, flags, &place);
    if (likely(block)) {
        stamp_write(place, (uintptr_t)block,
                    (struct stamp){bytes, known->stamp >> STAMP_ORIGIN_SHIFT, false});
        thread->latest_block = block;
        arena_add_allocation(&thread->arena, known->account, size);
    }
    shim_step_back(thread, generation);
    return likely(block) ? block : heap_allocate(bytes, flags, caller);
}

void *allocate_otherwise(size_t bytes, int flags, struct caller caller)
{
    struct thread *thread = self.thread;
    if (!may_allocate(thread, bytes) || !arena_can_allocate_quickly(&thread->arena, bytes))
        return heap_allocate(bytes, flags, caller);
    struct small_size size = small_size_of(bytes);
    struct stamp_place place;
    int64_t generation = shim_step_in(thread);
    struct account *account = sites_account_for(thread, caller, SMALL);
    void *block = likely(account) ? take_block(thread, size, flags, &place) : NULL;
    if (likely(block)) {
        stamp_new_block(thread, block, place, bytes, account, caller);
        arena_add_allocation(&thread->arena, account, size);
    }
    shim_step_back(thread, generation);
    return likely(block) ? block : heap_allocate(bytes, flags, caller);
}

EXPORTED void *malloc(size_t size)
{
    return allocate(size, 0, __builtin_frame_address(0));
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
        return heap_refuse(ENOMEM);
    own_record_expect_threads(); /* pthread_create comes here first, for the thread's storage */
    return allocate(bytes, ZEROED, __builtin_frame_address(0));
}
