/* malloc, calloc, realloc and free, and the quick way through them.
 *
 * The quick way serves a small, regular block from jemalloc, with no lock, atomic update or system
 * call. Anything else leaves, before it has changed anything, by the long way in heap.c. Every rare
 * case is a tail call, so the common one saves no register.
 */
#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/side_table.h"
#include "interpose/loader/next.h"
#include "interpose/sampling.h"

#include <errno.h>

#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

/* The gate is shut at start-up, after a fork, inside the shim, and whenever the process has news.
 */
static INLINE bool gate_is_open(const struct thread *thread)
{
    return likely(thread->gate == current_generation());
}

/* The call that runs the count out takes the long way, to be timed. */
static INLINE bool passes_tick(struct thread *thread)
{
    return likely(--thread->calls_until_tick >= 0);
}

/* For a call that has passed the tick, but takes the long way after all, which counts it again. */
static COLD void *allocate_after_all(size_t size, int flags)
{
    self.thread->calls_until_tick++;
    return heap_allocate(size, flags);
}

static APART void free_after_all(void *block)
{
    self.thread->calls_until_tick++;
    heap_free(block, 0);
}

static INLINE bool is_tiny(size_t size)
{
    return size <= TINY_MAX_BYTES;
}

static INLINE bool may_allocate(const struct thread *thread, size_t size)
{
    return likely(size - 1 < SMALL_MAX_BYTES) && gate_is_open(thread) &&
           likely(arena_can_allocate_quickly(&thread->arena, size)) &&
           likely(!is_tiny(size) || thread->tiny_key);
}

static INLINE void stamp(const struct thread *thread, stamp_entry *entries, size_t size,
                         bool sampled)
{
    uint32_t stored_size = (uint32_t)size - 1;
    if (is_tiny(size))
        *entries = (stamp_entry)(thread->tiny_key | stored_size << TINY_SIZE_SHIFT |
                                 (sampled ? TINY_SAMPLED : 0));
    else
        store_two(entries,
                  thread->wide_key | stored_size << WIDE_SIZE_SHIFT | (sampled ? WIDE_SAMPLED : 0));
}

/* Every block is 16-byte aligned, as with glibc. */
static INLINE size_t in_granules(size_t size)
{
    return round_up(size, GRANULE_BYTES);
}

/* No block means no memory, or the first block of a region: the long way knows what to do. */
static INLINE struct cached_block take_from_jemalloc(size_t size)
{
    struct cached_block taken = {jemalloc_malloc(in_granules(size)), NULL};
    if (likely(taken.block && side_table_find_quickly(taken.block, &taken.entries)))
        return taken;
    jemalloc_free(taken.block);
    return (struct cached_block){0};
}

static INLINE struct cached_block take(struct thread *thread, size_t size)
{
    struct cached_block taken = cache_take(&thread->cache, small_class_of(size));
    return taken.block ? taken : take_from_jemalloc(size);
}

static INLINE void *hand_out(struct thread *thread, struct cached_block taken, size_t size,
                             int flags)
{
    sampling_pass_over(thread, size);
    arena_allocate_quickly(&thread->arena, size);
    stamp(thread, taken.entries, size, false);
    return flags & ZEROED ? memset(taken.block, 0, in_granules(size)) : taken.block;
}

static APART void *allocate_uncached(size_t size, int flags)
{
    struct cached_block taken = take_from_jemalloc(size);
    return likely(taken.block) ? hand_out(self.thread, taken, size, flags)
                               : allocate_after_all(size, flags);
}

static APART void *allocate_sampled(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (!passes_tick(thread))
        return heap_allocate(size, flags);
    struct cached_block taken = take(thread, size);
    if (unlikely(!taken.block))
        return allocate_after_all(size, flags);
    int64_t gate = shim_step_in(thread);
    bool sampled = sampling_consider(thread, taken.block, size, __builtin_frame_address(0));
    arena_allocate_quickly(&thread->arena, size);
    stamp(thread, taken.entries, size, sampled);
    thread->gate = gate;
    shim_step_out();
    return flags & ZEROED ? memset(taken.block, 0, in_granules(size)) : taken.block;
}

static INLINE void *allocate(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (!may_allocate(thread, size))
        return heap_allocate(size, flags);
    if (unlikely(!sampling_passes_over(thread, size)))
        return allocate_sampled(size, flags);
    if (!passes_tick(thread))
        return heap_allocate(size, flags);
    struct cached_block taken = cache_take(&thread->cache, small_class_of(size));
    return likely(taken.block) ? hand_out(thread, taken, size, flags)
                               : allocate_uncached(size, flags);
}

EXPORTED void *malloc(size_t size)
{
    return allocate(size, 0);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (unlikely(__builtin_mul_overflow(count, size, &bytes)))
        return heap_refuse(ENOMEM);
    return allocate(bytes, ZEROED);
}

static INLINE void give_back(struct thread *thread, struct cached_block freed, size_t size)
{
    size_t size_class = small_class_of(size);
    if (is_tiny(size))
        *freed.entries = 0;
    else
        store_two(freed.entries, 0);
    if (!cache_put(&thread->cache, size_class, freed))
        jemalloc_sdallocx(freed.block, in_granules(size), 0);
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

/* These two match a regular block of the thread's current origin that is not sampled. */
static INLINE bool is_current_wide(const struct thread *thread, uint32_t entries)
{
    return (entries & WIDE_KEY_BITS) == thread->wide_key;
}

static INLINE bool is_current_tiny(const struct thread *thread, uint32_t entries)
{
    return (entries & TINY_KEY_BITS) == thread->tiny_key && thread->tiny_key;
}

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

static APART void *resize(void *block, size_t size)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    struct cached_block old = {block, NULL};
    if (!may_allocate(thread, size) || !sampling_passes_over(thread, size) ||
        !side_table_find_quickly(block, &old.entries))
        return heap_resize(block, size, 0);
    uint32_t entries = load_two(old.entries);
    size_t old_size = entries & TINY_MARK ? tiny_size(entries) : wide_size(entries);
    if (!(is_current_wide(thread, entries) || is_current_tiny(thread, entries)) ||
        !arena_can_free_quickly(arena, old_size) || !passes_tick(thread))
        return heap_resize(block, size, 0);

    struct cached_block resized =
        small_class_of(size) == small_class_of(old_size) ? old : take(thread, size);
    if (unlikely(!resized.block))
        return heap_resize(block, size, 0);
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    arena_free_quickly(arena, old_size);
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
