#include "interpose/heap/quick.h"

static INLINE void free_sampled(struct thread *thread, struct cached_block freed, struct stamp stamp)
{
    int64_t gate = shim_step_in(thread);
    sampling_end(thread, freed.block, stamp);
    give_back(thread, freed, stamp.size);
    shim_step_back(thread, gate);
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
    arena_free_quickly(arena, stamp.size);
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
        free_sampled(thread, freed, stamp);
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
    arena_free_quickly(&thread->arena, size);
    give_back(thread, freed, size);
}

static INLINE void free_current(struct thread *thread, struct cached_block freed, size_t size)
{
    if (unlikely(arena_is_above_crest(&thread->arena))) {
        free_from_crest(freed, size);
    } else if (unlikely(!arena_can_free_quickly(&thread->arena, size))) {
        heap_free(freed.block, 0);
    } else {
        arena_free_quickly(&thread->arena, size);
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
