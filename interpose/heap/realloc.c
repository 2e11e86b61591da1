#include "interpose/heap/quick.h"

/* No block means that the long way is needed. */
static INLINE struct cached_block find_room(struct thread *thread, struct cached_block old,
                                            struct small_size old_size, struct small_size size)
{
    if (unlikely(!arena_stays_over_floor(&thread->arena, old_size.bytes)))
        return (struct cached_block){0};
    return size.size_class == old_size.size_class ? old : take(thread, size);
}

static INLINE void count_free(struct arena *arena, struct small_size size)
{
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    arena_free_quickly(arena, size);
    arena_put_off_free_tick(arena);
}

static INLINE void move(struct thread *thread, struct cached_block old, size_t old_class,
                        void *resized, size_t bytes)
{
    if (resized == old.block)
        return;
    copy_small_block(resized, bytes, old.block, old_class);
    give_back(thread, old, old_class);
}

/* A sampled block, old or new, is served here. One of another origin or kind goes on. */
static APART void *resize_otherwise(struct cached_block old, size_t old_class,
                                    struct small_size size)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read_if_regular(old.entries);
    if (!stamp.regular || stamp.origin != first_origin + thread->arena.origin)
        return heap_resize(old.block, size.bytes, 0);
    struct small_size old_size = {stamp.size, old_class};
    struct cached_block resized = find_room(thread, old, old_size, size);
    if (unlikely(!resized.block))
        return heap_resize(old.block, size.bytes, 0);
    int64_t quick_generation = shim_step_in(thread);
    count_free(&thread->arena, old_size);
    if (stamp.sampled)
        sampling_end(thread, old.block, stamp, old_class);
    move(thread, old, old_class, resized.block, size.bytes);
    sample_count_and_stamp(thread, resized, size);
    shim_step_back(thread, quick_generation);
    return resized.block;
}

static APART void *resize(void *block, size_t bytes)
{
    struct thread *thread = self.thread;
    struct cached_block old;
    struct small_size old_size;
    if (!may_allocate(thread, bytes) || !look_up(block, &old, &old_size.size_class))
        return heap_resize(block, bytes, 0);
    struct small_size size = small_size_of(bytes);
    if (arena_reaches_sample(&thread->arena, bytes) ||
        !read_if_current(thread, old.entries, &old_size))
        return resize_otherwise(old, old_size.size_class, size);
    struct cached_block resized = find_room(thread, old, old_size, size);
    if (unlikely(!resized.block))
        return heap_resize(block, bytes, 0);
    count_free(&thread->arena, old_size);
    move(thread, old, old_size.size_class, resized.block, bytes);
    count_and_stamp(thread, resized.entries, size, false);
    return resized.block;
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
