#include "interpose/heap/quick.h"

/* A block that is sampled, another thread's, or freed in a task. */
static APART void free_unusual(void *block, struct stamp_place place)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read(*place.word, place, (uintptr_t)block);
    if (unlikely(stamp.origin < first_origin || stamp.size > SMALL_MAX_BYTES ||
                 arena_tick_is_due(&thread->arena, PAUSE_FREE))) {
        heap_free(block, 0);
        return;
    }
    int64_t generation = shim_step_in(thread);
    struct sample sample;
    bool has_sample = stamp.sampled && sampling_take(block, place.word, stamp.size, &sample);
    struct freed_block freed = {stamp.origin - first_origin, block == thread->latest_block,
                                stamp.size, place.kind};
    size_t usable_bytes = usable_bytes_in(place.kind, block, stamp.size);
    *place.word = 0;
    count_freed_block(thread, freed, usable_bytes, has_sample ? &sample : NULL);
    give_back_block(thread, block, place, 0);
    shim_step_back(thread, generation);
}

/* From any allocator. */
static APART void free_otherwise(void *block)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    struct stamp_place place;
    struct account *account;
    if (unlikely(!may_go_quickly(thread) || !stamp_find(block, &place))) {
        heap_free(block, 0);
        return;
    }
    size_t size = *place.word & size_mask_of(place);
    if (!find_plain_account(thread, *place.word, &account) ||
        !arena_can_free_quickly(arena, size)) {
        free_unusual(block, place);
        return;
    }
    int64_t generation = shim_step_in(thread);
    if (arena_is_at_new_high(arena))
        arena_note_high(arena);
    arena_add_free(arena, account, size, place.kind, block == thread->latest_block);
    if (place.kind >= SMALL_CLASSES)
        arena_add_rounding(&arena->stored->counts.extra_freed_bytes, SMALL_CLASSES,
                           allocator.usable_bytes(block, size));
    *place.word = 0;
    give_back_block(thread, block, place, 0);
    shim_step_back(thread, generation);
}

static INLINE void free_cached(struct thread *thread, struct cached_block freed,
                               struct small_size size, struct account *account)
{
    arena_add_free(&thread->arena, account, size.bytes, size.size_class,
                   freed.block == thread->latest_block);
    *freed.stamp = 0;
    if (unlikely(!cache_put(&thread->cache, size.size_class, freed)))
        jemalloc_sdallocx(freed.block, small_class_bytes[size.size_class], 0);
}

static APART void free_from_high(struct cached_block freed, struct small_size size,
                                 struct account *account)
{
    struct thread *thread = self.thread;
    arena_note_high(&thread->arena);
    free_cached(thread, freed, size, account);
}

EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct stamp_place place;
    struct account *account;
    if (unlikely(!may_use_cache(thread) || !stamp_search(block, false, &place))) {
        free_otherwise(block);
        return;
    }
    struct cached_block freed = {block, place.word};
    stamp_word word = *place.word;
    struct small_size size = {word & STAMP_SIZE_MASK, place.kind};
    if (!find_plain_account(thread, word, &account) ||
        !arena_can_free_quickly(&thread->arena, size.bytes))
        free_otherwise(block);
    else if (unlikely(arena_is_at_new_high(&thread->arena)))
        free_from_high(freed, size, account);
    else
        free_cached(thread, freed, size, account);
}
