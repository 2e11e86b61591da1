#include "interpose/heap/quick.h"

/* A block that is sampled, or of another thread, phase, tag or epoch. */
static APART void free_otherwise(struct cached_block freed, size_t size_class)
{
    struct thread *thread = self.thread;
    struct stamp stamp = stamp_read_if_regular(freed.entries);
    if (unlikely(!stamp.regular ||
                 !arena_try_count_free(&thread->arena, stamp.origin - first_origin,
                                       (struct small_size){stamp.size, size_class}))) {
        heap_free(freed.block, 0);
    } else if (stamp.sampled) {
        int64_t quick_generation = shim_step_in(thread);
        sampling_end(thread, freed.block, stamp, size_class);
        give_back(thread, freed, size_class);
        shim_step_back(thread, quick_generation);
    } else {
        give_back(thread, freed, size_class);
    }
}

static APART void free_from_crest(struct cached_block freed, struct small_size size)
{
    struct thread *thread = self.thread;
    if (likely(arena_try_count_free(&thread->arena, thread->arena.origin, size)))
        give_back(thread, freed, size.size_class);
    else
        heap_free(freed.block, 0);
}

static INLINE void free_small(struct thread *thread, struct cached_block freed, size_t size_class)
{
    struct small_size size = {.size_class = size_class};
    if (unlikely(!read_if_current(thread, freed.entries, &size))) {
        free_otherwise(freed, size_class);
    } else if (unlikely(arena_is_above_crest(&thread->arena))) {
        free_from_crest(freed, size);
    } else if (unlikely(!arena_can_free_quickly(&thread->arena, size.bytes))) {
        heap_free(freed.block, 0);
    } else {
        arena_free_quickly(&thread->arena, size);
        give_back(thread, freed, size_class);
    }
}

/* Each kind of stamp gets code of its own, which need not ask again. */
EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct cached_block freed;
    size_t size_class;
    if (unlikely(!look_up(block, &freed, &size_class) || !may_go_quickly(thread)))
        heap_free(block, 0);
    else if (likely(size_class != TINY_CLASS))
        free_small(thread, freed, size_class);
    else
        free_small(thread, freed, TINY_CLASS);
}
