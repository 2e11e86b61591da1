#include "interpose/heap/heap.h"

#include "interpose/heap/limit.h"
#include "interpose/heap/sampling.h"
#include "interpose/heap/side_table.h"
#include "interpose/heap/tick.h"
#include "interpose/loader/next.h"
#include "interpose/platform/console.h"
#include "interpose/platform/environment.h"

#include <errno.h>

/* Blocks that jemalloc gave out but that could not be stamped. While there are any, a pointer
 * without a stamp proves nothing. */
static int64_t unstamped_blocks;

static uint32_t origin_for(const struct thread *thread)
{
    return thread ? first_origin + thread->arena.origin : UNCOUNTED_ORIGIN;
}

/* Only jemalloc needs heaptally's own blocks stamped, to tell them from a double free. */
static bool needs_stamp(const struct thread *thread)
{
    return thread || allocator.owns;
}

static size_t request_for(const struct thread *thread, size_t size)
{
    size_t room = needs_stamp(thread) ? stamp_room_bytes(size, origin_for(thread)) : 0;
    if (room <= allocator.least_spacing_bytes)
        return size;
    return size > room ? size : room;
}

static size_t usable_bytes(void *block, struct stamp stamp)
{
    if (stamp.origin < first_origin)
        return inherited_usable_bytes(stamp.size);
    if (stamp.regular && allocator.is_cached)
        return (size_t)size_class_bytes(small_class_of(stamp.size));
    return allocator.usable_bytes(block, stamp.size);
}

static void note_uncounted(void)
{
    if (own_record)
        record_note(own_record, SHORTFALL_UNCOUNTED_CALLS);
}

/* jemalloc aligns by choosing a larger size class. */
static bool widens_class(int flags)
{
    return allocator.is_cached && alignment_in(flags) > GRANULE_BYTES;
}

static void stamp_and_count(struct thread *thread, void *block, size_t size, int flags,
                            const void *frame)
{
    struct table_place place = side_table_find(block, true);
    if (unlikely(!place.entries)) {
        shared_add(&unstamped_blocks, 1);
        note_uncounted();
        return;
    }
    struct stamp stamp = {.size = size, .origin = origin_for(thread)};
    stamp.regular = stamp_can_be_regular(size, stamp.origin) && !widens_class(flags);
    if (thread) {
        stamp.sampled = sampling_consider(thread, block, size, frame);
        arena_count_allocation(&thread->arena, size, usable_bytes(block, stamp));
    }
    if (stamp.regular && allocator.is_cached)
        place_note_class(place, small_class_of(size));
    stamp_write(place.entries, stamp);
}

static void *fail(struct thread *thread, int error)
{
    if (thread) {
        arena_count_failure(&thread->arena);
        shim_leave(thread);
    }
    errno = error;
    return NULL;
}

void *heap_refuse(int error)
{
    return fail(shim_enter(), error);
}

/* The long way uses the thread's cache too, so that the calls that it times are typical. */
static bool uses_cache(const struct thread *thread, bool is_regular)
{
    return thread && is_regular && allocator.is_cached;
}

static void *obtain(struct thread *thread, size_t size, int flags)
{
    /* A pointer that an earlier block left there would hide a leak. */
    if (unlikely(shim_settings.leaks) && flags == 0)
        flags = ZEROED;
    void *block = NULL;
    if (uses_cache(thread, flags == 0 && stamp_can_be_regular(size, origin_for(thread))))
        block = cache_take(&thread->cache, small_class_of(size)).block;
    return block ? block : allocator.allocate(request_for(thread, size), flags);
}

void *heap_allocate(size_t size, int flags)
{
    struct thread *thread = shim_enter();
    const void *frame = __builtin_frame_address(0);
    struct permit permit;
    if (size > PTRDIFF_MAX || !limit_permits(thread, size, 0, frame, &permit))
        return fail(thread, ENOMEM);

    int64_t started_ns = tick_begin(thread, PAUSE_ALLOCATE);
    void *block = obtain(thread, size, flags);
    tick_end(thread, started_ns, PAUSE_ALLOCATE, size);
    if (block && needs_stamp(thread))
        stamp_and_count(thread, block, size, flags, frame);
    limit_release(permit);
    if (!block)
        return fail(thread, ENOMEM);
    if (thread)
        shim_leave(thread);
    return block;
}

/* A block on its way back to the allocator. Its stamp is cleared first, since another thread may
 * be given the address at once. */
struct departure {
    stamp_entry *entries;
    struct stamp stamp;
    size_t usable_bytes;
    struct taken_sample sample;
};

static COLD _Noreturn void abort_on_bad_pointer(const char *function, const void *block)
{
    char text[128];
    struct writer line = writer_to_text(text, sizeof text);
    write_format(&line, "heaptally: %s(0x%lx): double free, or not the start of a block\n",
                 function, (uintptr_t)block);
    console_write(text);
    self.inside = false;
    abort();
}

static bool is_aligned(const void *block)
{
    return (uintptr_t)block % GRANULE_BYTES == 0;
}

static stamp_entry *stamp_of(const void *block)
{
    stamp_entry *entries = side_table_entries(block);
    return entries && stamp_begins_at(entries) && (is_aligned(block) || !allocator.owns) ? entries
                                                                                         : NULL;
}

/* Whether a block with no stamp must go to the native allocator instead of ours. */
static bool is_native_stray(const char *function, const void *block)
{
    if (!allocator.owns)
        return false;
    if (!allocator.owns(block))
        return true;
    if (shared_read(&unstamped_blocks) == 0)
        abort_on_bad_pointer(function, block);
    return false;
}

static void depart(struct thread *thread, void *block, struct departure *departure)
{
    departure->stamp = stamp_read(departure->entries);
    if (departure->stamp.origin != UNCOUNTED_ORIGIN && thread) {
        departure->usable_bytes = usable_bytes(block, departure->stamp);
        departure->stamp.sampled =
            sampling_take(thread, block, departure->stamp, &departure->sample);
    }
    stamp_clear(departure->entries);
}

static void turn_back(struct thread *thread, void *block, const struct departure *departure)
{
    if (departure->stamp.sampled && thread)
        sampling_put_back(thread, block, departure->stamp.size, &departure->sample);
    stamp_write(departure->entries, departure->stamp);
}

static void count_departure(struct thread *thread, const struct departure *departure)
{
    struct stamp stamp = departure->stamp;
    if (stamp.origin == UNCOUNTED_ORIGIN)
        return;
    if (!thread) {
        note_uncounted();
        return;
    }
    uint32_t origin = stamp.origin < first_origin ? INHERITED_ORIGIN : stamp.origin - first_origin;
    arena_count_free(&thread->arena, origin, stamp.size, departure->usable_bytes);
    if (stamp.sampled)
        sampling_count_free(thread, stamp.size, &departure->sample);
}

static void give_back(struct thread *thread, void *block, const struct departure *departure,
                      int flags)
{
    struct cached_block freed = {block, departure->entries};
    if (!uses_cache(thread, departure->stamp.regular) ||
        !cache_put(&thread->cache, small_class_of(departure->stamp.size), freed))
        allocator.release(block, flags);
}

static __attribute__((noinline)) void free_block(void *block, int flags)
{
    struct thread *thread = shim_enter();
    struct departure departure;
    departure.entries = stamp_of(block);
    if (likely(departure.entries)) {
        depart(thread, block, &departure);
        bool is_timed = tick_if_due(thread, PAUSE_FREE);
        /* First, since counting may read RSS for the time in which the block was live. */
        count_departure(thread, &departure);
        int64_t started_ns = is_timed ? clock_now_ns() : NOT_TIMED;
        give_back(thread, block, &departure, flags);
        tick_end(thread, started_ns, PAUSE_FREE, departure.stamp.size);
    } else if (is_native_stray("free", block)) {
        next.free(block);
    } else {
        allocator.release(block, flags);
    }
    if (thread)
        shim_leave(thread);
}

void heap_free(void *block, int flags)
{
    if (block)
        free_block(block, flags);
}

/* A block that was not counted stays so. */
static void *resize_unstamped(void *block, size_t size, int flags)
{
    return is_native_stray("realloc", block) ? next.realloc(block, size)
                                             : allocator.resize(block, size, flags);
}

/* For small blocks, a new one and a copy cost a third of jemalloc's own way. */
static void *move(struct thread *thread, void *block, const struct departure *departure,
                  size_t size, int flags)
{
    bool stays_regular =
        departure->stamp.regular && flags == 0 && stamp_can_be_regular(size, origin_for(thread));
    if (!uses_cache(thread, stays_regular))
        return allocator.resize(block, request_for(thread, size), flags);
    size_t old_class = small_class_of(departure->stamp.size);
    void *moved = small_class_of(size) == old_class ? block : obtain(thread, size, 0);
    if (moved && moved != block) {
        copy_small_block(moved, size, block, old_class);
        give_back(thread, block, departure, 0);
    }
    return moved;
}

static void *resize_stamped(struct thread *thread, void *block, size_t size, int flags,
                            const void *frame)
{
    struct departure departure;
    struct permit permit;
    departure.entries = stamp_of(block);
    if (!departure.entries)
        return resize_unstamped(block, size, flags);
    if (!limit_permits(thread, size, stamp_read(departure.entries).size, frame, &permit))
        return NULL;
    depart(thread, block, &departure);
    int64_t started_ns = tick_begin(thread, PAUSE_ALLOCATE);
    void *resized = move(thread, block, &departure, size, flags);
    tick_end(thread, started_ns, PAUSE_ALLOCATE, size);
    if (resized) {
        if (thread && departure.stamp.origin != UNCOUNTED_ORIGIN)
            arena_put_off_free_tick(&thread->arena);
        count_departure(thread, &departure);
        if (needs_stamp(thread))
            stamp_and_count(thread, resized, size, flags, frame);
    } else {
        turn_back(thread, block, &departure);
    }
    limit_release(permit);
    return resized;
}

void *heap_resize(void *block, size_t size, int flags)
{
    struct thread *thread = shim_enter();
    void *resized = size > PTRDIFF_MAX
                        ? NULL
                        : resize_stamped(thread, block, size, flags, __builtin_frame_address(0));
    if (!resized)
        return fail(thread, ENOMEM);
    if (thread)
        shim_leave(thread);
    return resized;
}

size_t heap_usable_bytes(void *block)
{
    shim_boot();
    stamp_entry *entries = stamp_of(block);
    if (!entries && allocator.owns && !allocator.owns(block))
        return next.malloc_usable_size(block);
    return allocator.usable_bytes(block, entries ? stamp_read(entries).size : 0);
}
