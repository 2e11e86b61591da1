#include "interpose/heap/quick.h"

/* No block means that the long way is needed. */
static INLINE struct cached_block find_room(struct thread *thread, struct cached_block old,
                                            size_t old_size, size_t size)
{
    if (unlikely(!arena_stays_over_floor(&thread->arena, old_size)))
        return (struct cached_block){0};
    return small_class_of(size) == small_class_of(old_size) ? old : take(thread, size);
}

static INLINE void count_free(struct arena *arena, size_t size)
{
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    arena_free_quickly(arena, size);
    arena_put_off_free_tick(arena);
}

static INLINE void move(struct thread *thread, struct cached_block old, size_t old_size,
                        void *resized, size_t size)
{
    if (resized == old.block)
        return;
    copy_small_block(resized, size, old.block, old_size);
    give_back(thread, old, old_size);
}

/* The old block or the new one may be sampled. */
static APART void *resize_sampled(struct cached_block old, size_t size)
{
    struct thread *thread = self.thread;
    struct stamp was = stamp_read_if_regular(old.entries);
    if (!was.regular || was.origin != shim.first_origin + thread->arena.origin)
        return heap_resize(old.block, size, 0);
    struct cached_block resized = find_room(thread, old, was.size, size);
    if (unlikely(!resized.block))
        return heap_resize(old.block, size, 0);
    int64_t gate = shim_step_in(thread);
    count_free(&thread->arena, was.size);
    if (was.sampled)
        sampling_end(thread, old.block, was);
    move(thread, old, was.size, resized.block, size);
    count_and_sample(thread, resized, size);
    shim_step_back(thread, gate);
    return resized.block;
}

static APART void *resize(void *block, size_t size)
{
    struct thread *thread = self.thread;
    struct cached_block old = {block, NULL};
    if (!may_allocate(thread, size) || !side_table_find_quickly(block, &old.entries))
        return heap_resize(block, size, 0);
    uint32_t entries = load_two(old.entries);
    size_t old_size;
    if (arena_reaches_sample(&thread->arena, size) ||
        !(is_current_wide(thread, entries, &old_size) || is_current_tiny(thread, entries, &old_size)))
        return resize_sampled(old, size);
    struct cached_block resized = find_room(thread, old, old_size, size);
    if (unlikely(!resized.block))
        return heap_resize(block, size, 0);
    count_free(&thread->arena, old_size);
    move(thread, old, old_size, resized.block, size);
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
