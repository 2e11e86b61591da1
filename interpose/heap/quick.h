/* The quick way through malloc, realloc and free.
 *
 * It serves a small block from a known caller, with no lock, atomic update or system call. Its cost
 * is its number of instructions, so every other case leaves by a tail call before it has changed
 * anything: to a version for the present mode if the block is small and nothing is due, or else to
 * the long way in heap.c. These are the steps that the three share; in malloc.c, free.c and
 * realloc.c, the entry point comes last.
 */
#pragma once

#include "interpose/heap/heap.h"
#include "interpose/heap/missed_frees.h"
#include "interpose/heap/sites.h"
#include "interpose/heap/steps.h"
#include "stats/count/origins.h"

#include <stdlib.h>

#define APART UNGUARDED __attribute__((noinline))

/* Not at start-up, after a fork, inside the shim, or when the process has news. */
static INLINE bool may_go_quickly(const struct thread *thread)
{
    return likely(thread->quick_generation == current_generation());
}

/* Once it has stepped in. */
static INLINE bool is_still_current(int64_t generation)
{
    return likely(generation == current_generation());
}

/* The same as may_go_quickly, and blocks are the private jemalloc's, and need no time of birth. */
static INLINE bool may_use_cache(const struct thread *thread)
{
    return likely(thread->cached_generation == current_generation());
}

/* For a block that is this thread's, and not unusual. */
static INLINE bool find_plain_account(const struct thread *thread, stamp_word word,
                                      struct account **account)
{
    size_t origin = word >> STAMP_ORIGIN_SHIFT; /* past the last, if it is unusual */
    return likely(origin < thread->arena.owners.count) &&
           likely(own_account(shared_read(&thread->arena.owners.entries[origin]),
                              thread->arena.quick_owner, account));
}

/* For a block of the private jemalloc, once the arena has counted down. */
static INLINE void count_and_stamp(struct thread *thread, struct cached_block taken,
                                   struct small_size size, const struct known_caller *known)
{
    *taken.stamp = known->stamp + (stamp_word)size.bytes;
    thread->latest_block = taken.block;
    arena_add_allocation(&thread->arena, known->account, size.bytes, size.size_class);
}

static INLINE void *zero_if_asked(void *block, size_t size, int flags)
{
    return flags & ZEROED ? memset(block, 0, of_unknown_length(round_up(size, GRANULE_BYTES)))
                          : block;
}

/* For any caller and any block. */
void *allocate_for(size_t bytes, int flags, struct caller caller);

/* As realloc, for a block that is not NULL. */
void *resize_for(void *block, size_t bytes, struct caller caller);

/* As allocate_for, for the caller of the entry point that has jumped here. Were it no tail call, it
 * would find the entry point, whose frame is then left out of the stack. */
void *allocate_otherwise(size_t bytes, int flags);

/* For a small block from this caller, or NULL without memory. The thread is inside the shim. */
static INLINE struct account *find_account(struct thread *thread, struct caller caller,
                                           struct mode mode)
{
    if (mode.takes_all_stacks)
        return sites_account_for_whole_stack(thread, caller);
    const struct known_caller *known;
    if (likely(
            known_callers_find_quickly(&thread->callers, caller, thread->caller_context, &known)))
        return known->account;
    return sites_account_for(thread, caller, SMALL);
}

static INLINE void count_plain_free(struct thread *thread, struct account *account,
                                    const void *block, struct small_size size)
{
    arena_add_free(&thread->arena, account, size.bytes, size.size_class,
                   block == thread->latest_block);
}

static INLINE void count_plain_free_from_any_level(struct thread *thread, struct account *account,
                                                   const void *block, struct small_size size)
{
    if (arena_is_at_new_high(&thread->arena))
        arena_note_high_before_free(&thread->arena);
    count_plain_free(thread, account, block, size);
}

/* Runs a step with the mode as a constant. */
#define IN_PRESENT_MODE(step, ...)                                               \
    (present_mode().takes_all_stacks                                             \
         ? (allocator.is_cached ? step(__VA_ARGS__, (struct mode){true, true})   \
                                : step(__VA_ARGS__, (struct mode){false, true})) \
         : (allocator.is_cached ? step(__VA_ARGS__, (struct mode){true, false})  \
                                : step(__VA_ARGS__, (struct mode){false, false})))

static INLINE bool try_allocate(struct thread *thread, size_t bytes,
                                const struct known_caller *known, void **block)
{
    struct small_size size = small_size_of(bytes);
    struct cached_block taken = cache_peek(&thread->cache, size.size_class);
    if (unlikely(!taken.block) || !arena_try_count_down(&thread->arena, bytes))
        return false;
    cache_pop(&thread->cache, size.size_class);
    count_and_stamp(thread, taken, size, known);
    *block = taken.block;
    return true;
}

static INLINE void *allocate_or(size_t bytes, int flags, struct caller caller,
                                void *(*otherwise)(size_t bytes, int flags))
{
    struct thread *thread = self.thread;
    const struct known_caller *known;
    void *block;
    if (likely(bytes - 1 < MOST_STAMPED_BYTES) && may_use_cache(thread) &&
        likely(
            known_callers_find_quickly(&thread->callers, caller, thread->caller_context, &known)) &&
        try_allocate(thread, bytes, known, &block))
        return zero_if_asked(block, bytes, flags);
    return otherwise(bytes, flags);
}

static INLINE void *allocate(size_t bytes, int flags, struct caller caller)
{
    return allocate_or(bytes, flags, caller, allocate_otherwise);
}

/* A small block with a place for its stamp, or NULL. The thread is inside the shim. */
static INLINE void *take_block(struct thread *thread, struct small_size size,
                               struct stamp_place *place)
{
    struct cached_block taken = cache_take(&thread->cache, size.size_class);
    if (unlikely(!taken.block))
        taken = refill_cache(thread, size.size_class);
    *place = (struct stamp_place){taken.stamp, 0 /* all classes are stamped alike */, 0};
    return taken.block;
}

/* As heap_count_missed_free, on any stack. */
void count_missed_free(struct thread *thread, void *fresh);

/* For a block that the native allocator has just given. Its word is NULL without memory. */
static INLINE struct stamp_place place_native_block(struct thread *thread, void *block,
                                                    struct small_size size)
{
    size_t usable_bytes = allocator.usable_bytes(block, size.bytes);
    struct stamp_place place = place_for_new_block(block, usable_bytes);
    if (may_follow_missed_free(place)) {
        count_missed_free(thread, block);
        place = place_for_new_block(block, usable_bytes);
    }
    if (likely(place.word))
        arena_add_rounding(&thread->arena.stored->counts.extra_allocated_bytes, size.size_class,
                           usable_bytes);
    return place;
}

/* Whether the block stays under the ceiling, once the thread has tried to publish. */
bool make_room_under_ceiling(struct thread *thread, size_t bytes);

static INLINE bool may_allocate_plainly(struct thread *thread, size_t bytes)
{
    const struct arena *arena = &thread->arena;
    return likely(bytes - 1 < SMALL_MAX_BYTES) && may_go_quickly(thread) &&
           likely(!arena_tick_is_due(arena, PAUSE_ALLOCATE)) &&
           likely(!arena_reaches_sample(arena, bytes)) &&
           (likely(arena_stays_under_ceiling(arena, bytes)) ||
            make_room_under_ceiling(thread, bytes));
}

static INLINE void count_plain_allocation(struct thread *thread, struct account *account,
                                          void *block, struct stamp_place place,
                                          struct small_size size, struct mode mode)
{
    stamp_new_block(thread, block, place,
                    (struct stamp){size.bytes, first_origin + account->origin, false}, mode);
    arena_count_down(&thread->arena, size.bytes);
    arena_add_allocation(&thread->arena, account, size.bytes, size.size_class);
}
