#include "interpose/heap/quick.h"

static APART void *resize(void *block, size_t size)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    struct cached_block old = {block, NULL};
    if (!may_allocate(thread, size) || arena_reaches_sample(arena, size) ||
        !side_table_find_quickly(block, &old.entries))
        return heap_resize(block, size, 0);
    uint32_t entries = load_two(old.entries);
    size_t old_size;
    if (!(is_current_wide(thread, entries, &old_size) ||
          is_current_tiny(thread, entries, &old_size)) ||
        !arena_stays_over_floor(arena, old_size))
        return heap_resize(block, size, 0);

    struct cached_block resized =
        small_class_of(size) == small_class_of(old_size) ? old : take(thread, size);
    if (unlikely(!resized.block))
        return heap_resize(block, size, 0);
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    arena_free_quickly(arena, old_size, small_class_of(old_size));
    arena_put_off_free_tick(arena);
    if (resized.block != block) {
        copy_small_block(resized.block, size, block, old_size);
        give_back(thread, old, old_size);
    }
    return hand_out(thread, resized, size, 0);
}

EXPORTED void *realloc(void *block, size_t size)
{
    if (!block)
        return malloc(size);
    if (size != 0)
        return resize(block, size);
    free(block);
    return NULL;
}
