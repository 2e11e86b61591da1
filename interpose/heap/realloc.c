#include "interpose/heap/quick.h"

static INLINE bool try_resize(struct thread *thread, void **block, size_t bytes,
                              const struct known_caller *known)
{
    struct arena *arena = &thread->arena;
    struct stamp_place place;
    struct account *account;
    if (!stamp_search(*block, false, &place) || !find_plain_account(thread, *place.word, &account))
        return false;
    struct cached_block old = {*block, place.word};
    struct small_size old_size = {*place.word & STAMP_SIZE_MASK, place.kind};
    struct small_size size = small_size_of(bytes);
    if (!arena_can_allocate_quickly(arena, bytes) || arena_reaches_sample(arena, bytes) ||
        !arena_stays_over_floor(arena, old_size.bytes))
        return false;
    struct cached_block resized =
        size.size_class == old_size.size_class ? old : cache_take(&thread->cache, size.size_class);
    if (unlikely(!resized.block))
        return false;

    if (arena_is_at_new_high(arena))
        arena_note_high(arena);
    arena_add_free(arena, account, old_size.bytes, old_size.size_class,
                   old.block == thread->latest_block);
    arena_put_off_free_tick(arena);
    *old.stamp = 0;
    arena_count_down(arena, bytes);
    count_and_stamp(thread, resized, size, known);
    if (resized.block != old.block) {
        copy_small_block(resized.block, bytes, old.block, old_size.size_class);
        if (!cache_put(&thread->cache, old_size.size_class, old))
            jemalloc_sdallocx(old.block, small_class_bytes[old_size.size_class], 0);
    }
    *block = resized.block;
    return true;
}

/* It finds its caller as allocate_otherwise does. */
static APART void *resize(void *block, size_t bytes)
{
    struct thread *thread = self.thread;
    const struct known_caller *known;
    if (bytes == 0) {
        free(block);
        return NULL;
    }
    if (bytes > MOST_STAMPED_BYTES || !may_use_cache(thread))
        return heap_resize(block, bytes, 0, CALLER);
    if (unlikely(!known_callers_find_quickly(&thread->callers, CALLER.frame, thread->caller_context,
                                             &known)))
        known = known_callers_find(&thread->callers, CALLER, thread->caller_context);
    return known && try_resize(thread, &block, bytes, known) ? block
                                                             : heap_resize(block, bytes, 0, CALLER);
}

EXPORTED void *realloc(void *block, size_t size)
{
    return block ? resize(block, size) : allocate(size, 0, CALLER_FRAME);
}
