#include "interpose/heap/heap.h"

#include "interpose/heap/limit.h"
#include "interpose/heap/missed_frees.h"
#include "interpose/heap/scannable.h"
#include "interpose/heap/sites.h"
#include "interpose/heap/spare.h"
#include "interpose/heap/steps.h"
#include "interpose/heap/tick.h"
#include "interpose/platform/console.h"
#include "interpose/platform/environment.h"
#include "stats/count/function_phases.h"

#include <errno.h>
#include <stdlib.h>

/* Of a larger block, the program may touch little. */
enum { MOST_PREFAULTED_BYTES = 256 * MIB };

/* Blocks that jemalloc gave out but that could not be stamped. While there are any, a pointer
 * without a stamp proves nothing. */
static int64_t unstamped_blocks;

static void note_uncounted(void)
{
    if (own_record)
        record_note(own_record, SHORTFALL_UNCOUNTED_CALLS);
}

/* An allocator that can tell its own blocks needs heaptally's stamped too, to tell them from a
 * double free. */
static bool needs_stamp(const struct thread *thread)
{
    return thread || allocator.owns;
}

/* A block as it comes from the allocator. */
struct arrival {
    void *block;
    size_t size;
    size_t usable_bytes; /* 0 if the allocator must be asked */
    enum entry_point entry_point;
};

static void stamp_and_count(struct thread *thread, struct arrival fresh, struct caller caller)
{
    size_t usable_bytes =
        fresh.usable_bytes ? fresh.usable_bytes : allocator.usable_bytes(fresh.block, fresh.size);
    struct stamp_place place = place_for_new_block(fresh.block, usable_bytes);
    if (thread && may_follow_missed_free(place)) {
        heap_count_missed_free(fresh.block);
        place = place_for_new_block(fresh.block, usable_bytes);
    }
    struct account *account =
        thread && place.word ? sites_account_for(thread, caller, size_kind_of(fresh.size)) : NULL;
    if (likely(account)) {
        struct stamp stamp = {fresh.size, first_origin + account->origin, false};
        if (fresh.size == 0 || arena_reaches_sample(&thread->arena, fresh.size))
            stamp.sampled =
                sampling_consider(thread, fresh.block, fresh.size, account->origin, caller);
        stamp_new_block(thread, fresh.block, place, stamp, present_mode());
        if (unlikely(shim_settings.leaks))
            notes_begin(place, fresh.entry_point);
        arena_count_allocation(&thread->arena, account, fresh.size, usable_bytes);
        if (unlikely(thread->arena.scopes.nest))
            function_phases_note_high(&thread->arena);
        return;
    }
    if (place.word)
        stamp_write(place, (uintptr_t)fresh.block,
                    (struct stamp){fresh.size, UNCOUNTED_ORIGIN, false});
    else
        shared_add(&unstamped_blocks, 1);
    if (thread || !place.word)
        note_uncounted();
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
static bool suits_cache(const struct thread *thread, size_t size)
{
    return thread && allocator.is_cached && size - 1 < SMALL_MAX_BYTES;
}

static size_t with_gap(size_t size)
{
    return unlikely(shim_settings.leaks) ? size + gap_bytes_under(&allocator) : size;
}

static struct arrival obtain(struct thread *thread, size_t size, int flags)
{
    struct arrival fresh = {.entry_point = flags & ZEROED ? ENTRY_CALLOC : 0};
    /* A pointer that an earlier block left there would hide a leak. */
    if (unlikely(shim_settings.leaks) && flags == 0)
        flags = ZEROED;
    if (!flags && suits_cache(thread, size))
        fresh.block = take_cached(thread, small_class_of(size)).block;
    if (fresh.block)
        fresh.usable_bytes = small_class_bytes[small_class_of(size)];
    else
        fresh.block = allocator.allocate(needs_stamp(thread) ? request_for(size) : size, flags);
    if (unlikely(shim_settings.leaks) && fresh.block && !(flags & ZEROED))
        clear_leftovers(fresh.block, 0, allocator.usable_bytes(fresh.block, size));
    return fresh;
}

/* A call, as it is carried to the shim's stack. */
struct heap_call {
    struct thread *thread;
    void *block; /* the old one, and then the new */
    size_t size;
    int flags;
    struct caller caller;
    size_t own_bytes; /* the end of a new block, beyond `size`, that is there for heaptally */
};

/* A fiber's stack is scanned in full, so no address may stay behind on it. */
static void *leave_call(struct heap_call *call)
{
    void *block = call->block;
    if (likely(!shim_settings.leaks))
        return block;
    next_notes.entry_point = ENTRY_MALLOC;
    shared_write(&call->block, NULL);
    return without_trace(block);
}

static INLINE void *serve(void (*work)(void *call), struct heap_call *call)
{
    struct thread *thread = call->thread = shim_enter();
    if (call->size <= PTRDIFF_MAX)
        shim_call(thread, work, call);
    else
        call->block = NULL;
    if (!call->block)
        fail(thread, ENOMEM);
    else if (thread)
        shim_leave(thread);
    return leave_call(call);
}

static inline void follow_phases(const struct heap_call *call)
{
    if (unlikely(shim_settings.phase_source) && call->thread)
        sites_follow_phases(call->thread, call->caller);
}

static void allocate_block(void *context)
{
    struct heap_call *call = context;
    struct thread *thread = call->thread;
    struct permit permit;
    follow_phases(call);
    if (!limit_permits(thread, call->size, 0, call->caller, &permit))
        return;
    int64_t started_ns = tick_begin(thread, PAUSE_ALLOCATE);
    struct arrival fresh = obtain(thread, with_gap(call->size + call->own_bytes), call->flags);
    fresh.size = call->size;
    tick_end(thread, started_ns, PAUSE_ALLOCATE, call->size);
    if (fresh.block && needs_stamp(thread))
        stamp_and_count(thread, fresh, call->caller);
    if (unlikely(allocator.keeps_pages) && thread && fresh.block && fresh.size >= STRETCH_BYTES)
        stamp_table_prefault(
            (struct range){(uintptr_t)fresh.block,
                           (uintptr_t)fresh.block + lower(fresh.size, MOST_PREFAULTED_BYTES)});
    limit_release(permit);
    call->block = fresh.block;
}

void *heap_allocate(size_t size, int flags, struct caller caller)
{
    return serve(allocate_block,
                 &(struct heap_call){.size = size, .flags = flags, .caller = caller});
}

void *heap_allocate_with_own_part(size_t size, size_t own_bytes, struct caller caller)
{
    return serve(allocate_block, &(struct heap_call){.size = size - own_bytes,
                                                     .flags = ZEROED,
                                                     .caller = caller,
                                                     .own_bytes = own_bytes});
}

/* A block on its way back to the allocator. Its stamp is cleared first, since another thread may
 * be given the address at once. */
struct departure {
    void *block;
    struct stamp_place place;
    struct stamp stamp;
    size_t usable_bytes;
    struct sample sample; /* if the stamp says so; with all stacks, its birth alone */
};

static COLD _Noreturn void abort_on_bad_pointer(const char *function, const void *block)
{
    char text[128];
    struct writer line = writer_to_text(text, sizeof text);
    write_format(&line, "heaptally: %s(0x%lx): double free, or not the start of a block\n",
                 function, (uintptr_t)block);
    console_write(text);
    shim_step_out();
    abort();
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

/* False if the block has no stamp. */
static bool look_up(void *block, struct departure *departure)
{
    departure->block = block;
    if (!stamp_find(block, &departure->place) || !stamp_is_of(departure->place, (uintptr_t)block))
        return false;
    departure->stamp = stamp_read(*departure->place.word, departure->place, (uintptr_t)block);
    return true;
}

static void take_stamp(const struct thread *thread, struct departure *departure)
{
    struct stamp *stamp = &departure->stamp;
    bool is_of_record = thread && stamp->origin >= first_origin;
    stamp->sampled =
        stamp->sampled && is_of_record && sampling_take(departure->block, &departure->sample);
    if (present_mode().takes_all_stacks)
        departure->sample.born_ns = *stamp_birth_ns(departure->place.word);
    *departure->place.word = 0;
}

static void depart(const struct thread *thread, struct departure *departure)
{
    departure->usable_bytes =
        usable_bytes_in(departure->place.kind, departure->block, departure->stamp.size);
    take_stamp(thread, departure);
}

static void turn_back(const struct departure *departure)
{
    if (departure->stamp.sampled)
        sampling_put_back(departure->block, &departure->sample);
    stamp_again(departure->block, departure->usable_bytes, departure->stamp);
}

static void count_departure(struct thread *thread, const struct departure *departure,
                            bool is_resizing)
{
    struct stamp stamp = departure->stamp;
    if (stamp.origin == UNCOUNTED_ORIGIN)
        return;
    if (!thread) {
        note_uncounted();
        return;
    }
    struct freed_block freed = {
        .origin = stamp.origin < first_origin ? INHERITED_ORIGIN + size_kind_of(stamp.size)
                                              : stamp.origin - first_origin,
        .is_latest = departure->block == thread->latest_block,
        .size = stamp.size,
        .size_class = size_class_of(stamp.size),
    };
    if (stamp.sampled)
        sampling_count_free(thread, &departure->sample, freed);
    else if (present_mode().takes_all_stacks && stamp.origin >= first_origin)
        ages_count_own_death(thread, departure->sample.born_ns, freed.origin, freed.size);
    arena_add_rounding(&thread->arena.stored->counts.extra_freed_bytes, freed.size_class,
                       departure->usable_bytes);
    thread->arena.is_resizing = is_resizing;
    arena_count_free(&thread->arena, freed);
    thread->arena.is_resizing = false;
}

void heap_count_missed_free(void *fresh)
{
    struct missed_free missed;
    struct departure departure;
    if (!missed_free_find(fresh, &missed) || !look_up(missed.block, &departure))
        return;
    departure.usable_bytes = missed.usable_bytes;
    take_stamp(self.thread, &departure);
    count_departure(self.thread, &departure, false);
}

static void free_block(void *context)
{
    const struct heap_call *call = context;
    struct thread *thread = call->thread;
    void *block = call->block;
    int flags = call->flags;
    struct departure departure;
    if (likely(look_up(block, &departure))) {
        depart(thread, &departure);
        bool is_timed = tick_if_due(thread, PAUSE_FREE);
        /* First, since counting may read RSS for the time in which the block was live. */
        count_departure(thread, &departure, false);
        int64_t started_ns = is_timed ? clock_now_ns() : NOT_TIMED;
        give_back_block(thread, block, departure.place, flags);
        if (thread)
            spare_after_free(thread, departure.stamp.size, is_timed);
        tick_end(thread, started_ns, PAUSE_FREE, departure.stamp.size);
    } else if (is_native_stray("free", block)) {
        allocator.native->release(block, flags);
    } else {
        allocator.release(block, flags);
    }
}

void heap_free(void *block, int flags)
{
    if (!block)
        return;
    struct heap_call call = {.thread = shim_enter(), .block = block, .flags = flags};
    shim_call(call.thread, free_block, &call);
    if (call.thread)
        shim_leave(call.thread);
    shared_write(&call.block, NULL);
    leave_call(&call);
}

/* A block that was not counted stays so. */
static void *resize_unstamped(void *block, size_t size, int flags)
{
    return is_native_stray("realloc", block)
               ? allocator.native->resize(block, 0, size, flags)
               : allocator.resize(block, allocator.usable_bytes(block, 0), size, flags);
}

/* For small blocks, a fresh one and a copy cost a third of jemalloc's own way. */
static struct arrival move(struct thread *thread, const struct departure *old, size_t size,
                           int flags)
{
    if (flags || !suits_cache(thread, size) || !is_cacheable(old->place.kind))
        return (struct arrival){
            .block = allocator.resize(old->block, old->usable_bytes, request_for(size), flags)};
    size_t old_class = old->place.kind;
    if (small_class_of(size) == old_class)
        return (struct arrival){.block = old->block, .usable_bytes = small_class_bytes[old_class]};
    struct arrival fresh = obtain(thread, size, 0);
    if (fresh.block) {
        copy_small_block(fresh.block, size, old->block, old_class);
        give_back_block(thread, old->block, old->place, 0);
    }
    return fresh;
}

static void *resize_older(struct thread *thread, void *block, size_t size, int flags,
                          struct caller caller)
{
    void *moved = resize_unstamped(block, request_for(size), flags);
    if (moved)
        stamp_and_count(thread, (struct arrival){moved, size, 0, ENTRY_REALLOC}, caller);
    return moved;
}

static void *resize_stamped(struct thread *thread, void *block, size_t size, int flags,
                            struct caller caller)
{
    struct departure departure;
    struct permit permit;
    if (!look_up(block, &departure))
        return thread && allocator.has_older_blocks
                   ? resize_older(thread, block, size, flags, caller)
                   : resize_unstamped(block, size, flags);
    if (!limit_permits(thread, size, departure.stamp.size, caller, &permit))
        return NULL;
    depart(thread, &departure);
    int64_t started_ns = tick_begin(thread, PAUSE_ALLOCATE);
    struct arrival fresh = move(thread, &departure, with_gap(size), flags);
    fresh.size = size;
    fresh.entry_point = ENTRY_REALLOC;
    tick_end(thread, started_ns, PAUSE_ALLOCATE, size);
    if (fresh.block) {
        if (unlikely(shim_settings.leaks))
            clear_leftovers(fresh.block, lower(size, departure.usable_bytes),
                            allocator.usable_bytes(fresh.block, size));
        if (thread && departure.stamp.origin != UNCOUNTED_ORIGIN)
            arena_put_off_free_tick(&thread->arena);
        count_departure(thread, &departure, true);
        if (needs_stamp(thread))
            stamp_and_count(thread, fresh, caller);
        if (thread)
            spare_after_free(thread, departure.stamp.size, false);
    } else {
        turn_back(&departure);
    }
    limit_release(permit);
    return fresh.block;
}

static void resize_block(void *context)
{
    struct heap_call *call = context;
    follow_phases(call);
    call->block = resize_stamped(call->thread, call->block, call->size, call->flags, call->caller);
}

void *heap_resize(void *block, size_t size, int flags, struct caller caller)
{
    return serve(resize_block, &(struct heap_call){
                                   .block = block, .size = size, .flags = flags, .caller = caller});
}

static void measure_block(void *context)
{
    struct heap_call *call = context;
    call->size = allocator.usable_bytes(call->block, call->size);
}

size_t heap_usable_bytes(void *block, bool as_requested)
{
    struct departure found;
    shim_boot();
    bool is_stamped = look_up(block, &found);
    if (is_stamped && as_requested)
        return found.stamp.size;
    if (is_stamped && found.place.kind < SMALL_CLASSES)
        return small_class_bytes[found.place.kind];
    struct heap_call call = {.block = block, .size = is_stamped ? found.stamp.size : 0};
    /* The private jemalloc may have to set the thread up first. */
    call.thread = allocator.owns ? shim_enter() : NULL;
    shim_call(call.thread, measure_block, &call);
    if (call.thread)
        shim_leave(call.thread);
    return call.size;
}
