#include "interpose/heap/quick.h"

static APART void *resize(void *block, size_t bytes, struct caller caller,
                          const struct known_caller *known)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    struct stamp_place place;
    struct account *account;
    if (!allocator.is_cached || !stamp_find(block, &place) ||
        !find_plain_account(thread, *place.word, &account))
        return heap_resize(block, bytes, 0, caller);
    struct small_size old_size = plain_size(*place.word, place.kind);
    struct small_size size = small_size_of(bytes);
    struct cached_block old = {block, place.word};
    if (!arena_stays_over_floor(arena, old_size.bytes))
        return heap_resize(block, bytes, 0, caller);
    struct cached_block resized =
        size.size_class == old_size.size_class ? old : cache_take(&thread->cache, size.size_class);
    if (unlikely(!resized.block))
        return heap_resize(block, bytes, 0, caller);

    if (arena_is_at_new_high(arena))
        arena_note_high(arena);
    arena_add_free(arena, account, old_size, block == thread->latest_block);
    arena_put_off_free_tick(arena);
    if (resized.block != block) {
        copy_small_block(resized.block, bytes, block, old_size.size_class);
        *old.stamp = 0;
        if (!cache_put(&thread->cache, old_size.size_class, old))
            jemalloc_sdallocx(block, small_class_bytes[old_size.size_class], 0);
    }
    count_and_stamp(thread, resized, size, known);
    return resized.block;
}

EXPORTED void *realloc(void *block, size_t size)
{
    const struct known_caller *known;
    if (!block)
        return allocate(size, 0, __builtin_frame_address(0));
    if (know_call(self.thread, size, __builtin_frame_address(0), &known))
        return resize(block, size, CALLER, known);
    if (size != 0)
        return heap_resize(block, size, 0, CALLER);
    free(block);
    return NULL;
}
