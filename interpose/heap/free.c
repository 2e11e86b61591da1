#include "interpose/heap/quick.h"

static INLINE bool try_count_free(struct arena *arena, uint32_t origin, struct small_size size)
{
    if (unlikely(!arena_can_free_quickly(arena, size.bytes)))
        return false;
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    if (origin != arena->origin)
        return arena_try_free_elsewhere(arena, origin, size);
    arena_free_quickly(arena, size);
    return true;
}

/* A block that is sampled, or of another thread, phase, tag or epoch. */
static APART void free_otherwise(struct cached_block freed, size_t size_class)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read_if_regular(freed.entries);
    if (unlikely(!stamp.regular || !try_count_free(&thread->arena, stamp.origin - shim.first_origin,
                                                   (struct small_size){stamp.size, size_class}))) {
        heap_free(freed.block, 0);
    } else if (stamp.sampled) {
        int64_t gate = shim_step_in(thread);
        sampling_end(thread, freed.block, stamp);
        give_back(thread, freed, size_class);
        shim_step_back(thread, gate);
    } else {
        give_back(thread, freed, size_class);
    }
}

static APART void free_from_crest(struct cached_block freed, struct small_size size)
{
    struct thread *thread = self.thread;
    arena_note_crest(&thread->arena);
    arena_free_quickly(&thread->arena, size);
    give_back(thread, freed, size.size_class);
}

EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct cached_block freed;
    struct small_size size;
    if (unlikely(!look_up(block, &freed, &size.size_class) || !gate_is_open(thread))) {
        heap_free(block, 0);
    } else if (!is_current(thread, freed.entries, &size)) {
        free_otherwise(freed, size.size_class);
    } else if (unlikely(!arena_can_free_quickly(&thread->arena, size.bytes))) {
        heap_free(block, 0);
    } else if (unlikely(arena_is_above_crest(&thread->arena))) {
        free_from_crest(freed, size);
    } else {
        arena_free_quickly(&thread->arena, size);
        give_back(thread, freed, size.size_class);
    }
}
