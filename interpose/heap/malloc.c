/* malloc, calloc, realloc and free, and the quick way through them.
 *
 * The quick way serves a small, regular block from jemalloc, with no lock, atomic update or system
 * call. Anything else leaves, before it has changed anything, by the long way in heap.c.
 */
#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/side_table.h"
#include "interpose/loader/next.h"
#include "interpose/sampling.h"

#include <errno.h>

#define INLINE inline __attribute__((always_inline))

/* The gate is shut at start-up, after a fork, inside the shim, and whenever the process has news.
 */
static INLINE bool gate_is_open(const struct thread *thread)
{
    return thread->gate == current_generation() && thread->calls_until_tick > 0;
}

static INLINE bool may_allocate(const struct thread *thread, size_t size)
{
    return size - 1 < SMALL_MAX_BYTES && gate_is_open(thread) &&
           sampling_passes_over(thread, size) && arena_can_allocate_quickly(&thread->arena, size) &&
           (size > TINY_MAX_BYTES || thread->tiny_key);
}

static INLINE void stamp_and_count(struct thread *thread, stamp_entry *entries, size_t size)
{
    if (size > TINY_MAX_BYTES)
        store_two(entries, thread->wide_key | (uint32_t)(size - 1) << WIDE_SIZE_SHIFT);
    else
        *entries = (stamp_entry)(thread->tiny_key | (size - 1) << TINY_SIZE_SHIFT);
    sampling_pass_over(thread, size);
    arena_allocate_quickly(&thread->arena, size);
}

/* Every block is 16-byte aligned, as with glibc. */
static INLINE size_t in_granules(size_t size)
{
    return round_up(size, GRANULE_BYTES);
}

/* There is no memory, or this is the first block of its region. */
static COLD void *allocate_again(void *block, size_t size, int flags)
{
    jemalloc_free(block);
    return heap_allocate(size, flags);
}

static INLINE void *allocate(size_t size, int flags)
{
    struct thread *thread = self.thread;
    if (unlikely(!may_allocate(thread, size)))
        return heap_allocate(size, flags);
    void *block = jemalloc_malloc(in_granules(size));
    stamp_entry *entries;
    if (unlikely(!block || !side_table_find_quickly(block, &entries)))
        return allocate_again(block, size, flags);
    thread->calls_until_tick--;
    stamp_and_count(thread, entries, size);
    return flags & ZEROED ? memset(block, 0, in_granules(size)) : block;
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

static INLINE void clear(stamp_entry *entries, size_t size)
{
    if (size > TINY_MAX_BYTES)
        store_two(entries, 0);
    else
        *entries = 0;
}

/* The size of a regular, unsampled block of the thread's current origin, or 0. */
static INLINE size_t size_if_current(const struct thread *thread, uint32_t stamp)
{
    if ((stamp & WIDE_KEY_BITS) == thread->wide_key)
        return wide_size(stamp);
    return thread->tiny_key && (stamp & TINY_KEY_BITS) == thread->tiny_key ? tiny_size(stamp) : 0;
}

/* A block of another thread, phase, tag or epoch, or a free that ends a new high. */
static __attribute__((noinline)) void free_otherwise(void *block, stamp_entry *entries)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    uint32_t stamp = load_two(entries);
    bool is_tiny = (stamp & (TINY_MARK | TINY_SAMPLED)) == TINY_MARK;
    size_t size = is_tiny ? tiny_size(stamp) : wide_size(stamp);
    uint32_t origin =
        (is_tiny ? (stamp_entry)stamp >> TINY_ORIGIN_SHIFT : stamp >> WIDE_ORIGIN_SHIFT) -
        shim.first_origin;
    if ((!is_tiny && (stamp & WIDE_FLAG_BITS) != WIDE_MARK) ||
        !arena_can_free_quickly(arena, size)) {
        heap_free(block, 0);
        return;
    }
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    if (origin == arena->origin) {
        arena_free_quickly(arena, size);
    } else if (!arena_try_free_elsewhere(arena, origin, size)) {
        heap_free(block, 0);
        return;
    }
    thread->calls_until_tick--;
    clear(entries, size);
    jemalloc_sdallocx(block, in_granules(size), 0);
}

EXPORTED void free(void *block)
{
    if (!block)
        return;
    struct thread *thread = self.thread;
    stamp_entry *entries;
    if (unlikely(!gate_is_open(thread) || !side_table_find_quickly(block, &entries))) {
        heap_free(block, 0);
        return;
    }
    size_t size = size_if_current(thread, load_two(entries));
    if (unlikely(!size || arena_is_above_crest(&thread->arena) ||
                 !arena_can_free_quickly(&thread->arena, size))) {
        free_otherwise(block, entries);
        return;
    }
    thread->calls_until_tick--;
    arena_free_quickly(&thread->arena, size);
    clear(entries, size);
    jemalloc_sdallocx(block, in_granules(size), 0);
}

static __attribute__((noinline)) void *resize(void *block, size_t size)
{
    struct thread *thread = self.thread;
    struct arena *arena = &thread->arena;
    stamp_entry *old_entries;
    if (!may_allocate(thread, size) || !side_table_find_quickly(block, &old_entries))
        return heap_resize(block, size, 0);
    size_t old_size = size_if_current(thread, load_two(old_entries));
    if (!old_size || !arena_can_free_quickly(arena, old_size))
        return heap_resize(block, size, 0);

    void *resized = block;
    stamp_entry *entries = old_entries;
    if (small_class_of(size) != small_class_of(old_size)) {
        resized = jemalloc_malloc(in_granules(size));
        if (unlikely(!resized || !side_table_find_quickly(resized, &entries))) {
            jemalloc_free(resized);
            return heap_resize(block, size, 0);
        }
        /* The program may have filled all that malloc_usable_size promised. */
        memcpy(resized, block,
               (size_t)smaller((int64_t)in_granules(size),
                               size_class_bytes(small_class_of(old_size))));
    }
    if (arena_is_above_crest(arena))
        arena_note_crest(arena);
    thread->calls_until_tick--;
    arena_free_quickly(arena, old_size);
    clear(old_entries, old_size);
    stamp_and_count(thread, entries, size);
    if (resized != block)
        jemalloc_sdallocx(block, in_granules(old_size), 0);
    return resized;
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
