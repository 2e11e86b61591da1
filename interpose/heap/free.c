#include "interpose/heap/quick.h"

static APART void free_after_all(void *block)
{
    self.thread->calls_until_tick++;
    heap_free(block, 0);
}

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
    arena_free_quickly(arena, stamp.size);
    return true;
}

/* A block that is sampled, or of another thread, phase, tag or epoch. */
static APART void free_otherwise(struct cached_block freed)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read_if_regular(freed.entries);
    if (unlikely(!count_free_of(&thread->arena, stamp)))
        free_after_all(freed.block);
    else if (stamp.sampled)
        free_sampled(freed, stamp);
    else
        give_back(thread, freed, stamp.size);
}

static APART void free_from_crest(struct cached_block freed, size_t size)
{
    struct thread *thread = self.thread;
    arena_note_crest(&thread->arena);
    arena_free_quickly(&thread->arena, size);
    give_back(thread, freed, size);
}

static INLINE void free_current(struct thread *thread, struct cached_block freed, size_t size)
{
    if (unlikely(!arena_can_free_quickly(&thread->arena, size))) {
        free_after_all(freed.block);
    } else if (unlikely(arena_is_above_crest(&thread->arena))) {
        free_from_crest(freed, size);
    } else {
        arena_free_quickly(&thread->arena, size);
        give_back(thread, freed, size);
    }
}

/* Telling the compiler so saves a test. */
static INLINE size_t wide_size_above_tiny(uint32_t entries)
{
    if (is_tiny(wide_size(entries)))
        __builtin_unreachable();
    return wide_size(entries);
}

EXPORTED void free(void *block)
{
    if (unlikely(!block))
        return;
    struct thread *thread = self.thread;
    struct cached_block freed = {block, NULL};
    if (unlikely(!gate_is_open(thread) || !side_table_find_quickly(block, &freed.entries) ||
                 !passes_tick(thread))) {
        heap_free(block, 0);
        return;
    }
    uint32_t entries = load_two(freed.entries);
    if (likely(is_current_wide(thread, entries)))
        free_current(thread, freed, wide_size_above_tiny(entries));
    else if (is_current_tiny(thread, entries))
        free_current(thread, freed, tiny_size(entries));
    else
        free_otherwise(freed);
}
