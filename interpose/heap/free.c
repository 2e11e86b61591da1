#include "interpose/heap/quick.h"

/* A block that is sampled, another thread's, or freed in a task. */
static APART void free_otherwise(void *block, struct stamp_place place)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read(*place.word, place.kind, (uintptr_t)block);
    if (unlikely(stamp.origin < first_origin || stamp.size > SMALL_MAX_BYTES ||
                 arena_tick_is_due(&thread->arena, PAUSE_FREE))) {
        heap_free(block, 0);
        return;
    }
    int64_t generation = shim_step_in(thread);
    struct sample sample;
    bool has_sample = stamp.sampled && sampling_take(block, place.word, stamp.size, &sample);
    struct freed_block freed = {stamp.origin - first_origin, block == thread->latest_block,
                                stamp.size, place.kind->size_class};
    size_t usable_bytes = usable_bytes_in(place.kind, block, stamp.size);
    *place.word = 0;
    count_freed_block(thread, freed, usable_bytes, has_sample ? &sample : NULL);
    give_back_block(thread, block, place, 0);
    shim_step_back(thread, generation);
}

static APART void release_native(void *block, struct small_size size)
{
    struct thread *thread = self.thread;
    int64_t generation = shim_step_in(thread);
    arena_add_rounding(&thread->arena.stored->counts.extra_freed_bytes, size.size_class,
                       allocator.usable_bytes(block, size.bytes));
    allocator.release(block, 0);
    shim_step_back(thread, generation);
}

static INLINE void free_plain(struct thread *thread, struct cached_block freed,
                              struct small_size size, struct account *account)
{
    arena_add_free(&thread->arena, account, size, freed.block == thread->latest_block);
    *freed.stamp = 0;
    if (likely(cache_put(&thread->cache, size.size_class, freed)))
        return;
    if (likely(allocator.is_cached))
        jemalloc_sdallocx(freed.block, small_class_bytes[size.size_class], 0);
    else
        release_native(freed.block, size);
}

static APART void free_from_high(struct cached_block freed, struct small_size size,
                                 struct account *account)
{
    struct thread *thread = self.thread;
    arena_note_high(&thread->arena);
    free_plain(thread, freed, size, account);
}

EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct stamp_place place;
    if (unlikely(!stamp_find(block, &place) || !may_go_quickly(thread))) {
        heap_free(block, 0);
        return;
    }
    struct cached_block freed = {block, place.word};
    stamp_word word = *place.word;
    struct account *account;
    struct small_size size = plain_size(word, place.kind);
    if (!find_plain_account(thread, word, &account))
        free_otherwise(block, place);
    else if (unlikely(!arena_can_free_quickly(&thread->arena, size.bytes)))
        heap_free(block, 0);
    else if (unlikely(arena_is_at_new_high(&thread->arena)))
        free_from_high(freed, size, account);
    else
        free_plain(thread, freed, size, account);
}
