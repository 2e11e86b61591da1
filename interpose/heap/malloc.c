#include "interpose/heap/other_libc.h"
#include "interpose/heap/quick.h"
#include "interpose/loader/namespaces.h"
#include "interpose/platform/storage_table.h"

#include <errno.h>

APART bool make_room_under_ceiling(struct thread *thread, size_t bytes)
{
    struct arena *arena = &thread->arena;
    int64_t generation = shim_step_in(thread);
    bool has_room = is_still_current(generation) && (int64_t)bytes <= arena->allowance_bytes &&
                    arena_try_publish(arena) && arena_stays_under_ceiling(arena, bytes);
    shim_step_back(thread, generation);
    return has_room;
}

/* NULL, with nothing done, leaves the call to the long way. */
static INLINE void *allocate_inside(struct thread *thread, size_t bytes, int flags,
                                    struct caller caller, struct mode mode)
{
    struct small_size size = small_size_of(bytes);
    struct stamp_place place;
    struct account *account = find_account(thread, caller, mode);
    if (unlikely(!account))
        return NULL;
    void *block = mode.is_cached ? take_block(thread, size, &place)
                                 : allocator.allocate(request_for(bytes), flags);
    if (unlikely(!block))
        return NULL;
    if (!mode.is_cached && unlikely(!(place = place_native_block(thread, block, size)).word)) {
        allocator.release(block, 0);
        return NULL;
    }
    count_plain_allocation(thread, account, block, place, size, mode);
    return mode.is_cached ? zero_if_asked(block, bytes, flags) : block;
}

static INLINE void *allocate_in_mode(size_t bytes, int flags, struct caller caller,
                                     struct mode mode)
{
    struct thread *thread = self.thread;
    if (!may_allocate_plainly(thread, bytes))
        return heap_allocate(bytes, flags, caller);
    int64_t generation = shim_step_in(thread);
    void *block =
        is_still_current(generation) ? allocate_inside(thread, bytes, flags, caller, mode) : NULL;
    shim_step_back(thread, generation);
    return likely(block) ? block : heap_allocate(bytes, flags, caller);
}

APART void *allocate_for(size_t bytes, int flags, struct caller caller)
{
    return IN_PRESENT_MODE(allocate_in_mode, bytes, flags, caller);
}

/* A caller that is known, but not at once. */
static APART void *allocate_for_other_caller(size_t bytes, int flags, struct caller caller)
{
    struct thread *thread = self.thread;
    shim_hold_signals();
    const struct known_caller *known =
        known_callers_find(&thread->callers, caller, thread->caller_context);
    void *block;
    bool is_done = known && try_allocate(thread, bytes, known, &block);
    shim_step_out();
    return is_done ? zero_if_asked(block, bytes, flags) : allocate_for(bytes, flags, caller);
}

APART void *allocate_otherwise(size_t bytes, int flags)
{
    const struct thread *thread = self.thread;
    if (bytes - 1 < MOST_STAMPED_BYTES && may_use_cache(thread) &&
        cache_peek(&thread->cache, small_class_of(bytes)).block)
        return allocate_for_other_caller(bytes, flags, CALLER);
    return allocate_for(bytes, flags, CALLER);
}

UNGUARDED EXPORTED void *malloc(size_t size)
{
    return allocate(size, 0, CALLER_WITHOUT_BP);
}

/* An array that may be a new thread's table of thread-local storage, or a library's of versions. */
static APART void *allocate_maybe_for_loader(size_t bytes, size_t width)
{
    struct caller caller = CALLER;
    bool is_loaders = is_in_loader(caller_address(caller));
    if (is_loaders && width == VERSION_ENTRY_BYTES)
        other_libc_capture();
#ifdef __libc_single_threaded
    if (is_loaders && width == STORAGE_ENTRY_BYTES) {
        old_glibc_expect_threads();
        own_record_expect_threads();
    }
#endif
    return is_loaders && width == STORAGE_ENTRY_BYTES
               ? heap_allocate_with_own_part(bytes, STORAGE_ENTRY_BYTES, caller)
               : allocate_for(bytes, ZEROED, caller);
}

UNGUARDED EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
        return heap_refuse(ENOMEM);
    own_record_expect_threads(); /* pthread_create comes here first, for the thread's storage */
    if (unlikely(size - STORAGE_ENTRY_BYTES <= VERSION_ENTRY_BYTES - STORAGE_ENTRY_BYTES) &&
        bytes > size && may_be_in_loader(caller_address(CALLER_WITHOUT_BP)))
        return allocate_maybe_for_loader(bytes, size);
    return allocate(bytes, ZEROED, CALLER_WITHOUT_BP);
}
