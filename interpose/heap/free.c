#include "interpose/heap/quick.h"

static APART void free_sampled(struct cached_block freed, struct stamp stamp)
{
    struct thread *thread = self.thread;
    struct taken_sample sample;
    int64_t gate = shim_step_in(thread);
    if (sampling_take(thread, freed.block, stamp, &sample))
        sampling_count_free(thread, stamp.size, &sample);
    give_back(thread, freed, stamp.size);
    thread->gate = gate;
    shim_step_out();
}

static INLINE bool count_free_of(struct arena *arena, struct stamp stamp)
{
    if (!stamp.regular || !arena_can_free_quickly(arena, stamp.size))
        return false;
    if (unlikely(arena_is_above_crest(arena)))
        arena_note_crest(arena);
    uint32_t origin = stamp.origin - shim.first_origin;
    if (origin != arena->origin)
        return arena_try_free_elsewhere(arena, origin, stamp.size);
    arena_free_quickly(arena, stamp.size, small_class_of(stamp.size));
    return true;
}

/* A block that is sampled, or of another thread, phase, tag or epoch. */
static APART void free_otherwise(struct cached_block freed)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read_if_regular(freed.entries);
    if (unlikely(!count_free_of(&thread->arena, stamp)))
        heap_free(freed.block, 0);
    else if (stamp.sampled)
        free_sampled(freed, stamp);
    else
        give_back(thread, freed, stamp.size);
}

static APART void free_from_crest(struct cached_block freed, size_t size)
{
    struct thread *thread = self.thread;
    if (unlikely(!arena_can_free_quickly(&thread->arena, size))) {
        heap_free(freed.block, 0);
        return;
    }
    arena_note_crest(&thread->arena);
    arena_free_quickly(&thread->arena, size, small_class_of(size));
    give_back(thread, freed, size);
}

static INLINE void free_current(struct thread *thread, struct cached_block freed, size_t size)
{
    if (unlikely(arena_is_above_crest(&thread->arena))) {
        free_from_crest(freed, size);
    } else if (unlikely(!arena_can_free_quickly(&thread->arena, size))) {
        heap_free(freed.block, 0);
    } else {
        arena_free_quickly(&thread->arena, size, small_class_of(size));
        give_back(thread, freed, size);
    }
}

EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct cached_block freed = {block, NULL};
    if (unlikely(!side_table_find_quickly(block, &freed.entries) || !gate_is_open(thread))) {
        heap_free(block, 0);
        return;
    }
    uint32_t entries = load_two(freed.entries);
    size_t size;
    if (likely(is_current_wide(thread, entries, &size)))
        free_current(thread, freed, size);
    else if (is_current_tiny(thread, entries, &size))
        free_current(thread, freed, size);
    else
        free_otherwise(freed);
}
