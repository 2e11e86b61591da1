#include "interpose/heap/quick.h"
#include "interpose/heap/spare.h"

static void count_with_news(void *context)
{
    const struct freed_block *freed = context;
    arena_count_free(&self.thread->arena, *freed);
    spare_after_free(self.thread, freed->size, false);
}

static APART bool make_room_over_floor(struct thread *thread, size_t bytes)
{
    struct arena *arena = &thread->arena;
    return (int64_t)bytes <= arena->allowance_bytes && !spare_look_is_due(thread) &&
           arena_try_publish(arena) && arena_stays_over_floor(arena, bytes);
}

/* A block of any thread, also in a task. */
static INLINE void free_in_mode(struct thread *thread, void *block, struct stamp_place place,
                                struct mode mode)
{
    struct arena *arena = &thread->arena;
    stamp_word word = *place.word;
    struct small_size size = {word & size_mask_of(place), place.kind};
    uint32_t origin = (word >> STAMP_ORIGIN_SHIFT) - first_origin;
    struct account *account;
    int64_t generation = shim_step_in(thread);
    if (!is_still_current(generation) || is_left_over(place.kind, mode)) {
        shim_step_back(thread, generation);
        heap_free(block, 0);
        return;
    }
    if (mode.takes_all_stacks)
        ages_count_own_death(thread, *stamp_birth_ns(place.word), origin, size.bytes);
    if (!mode.is_cached && place.kind >= SMALL_CLASSES)
        arena_add_rounding(&arena->stored->counts.extra_freed_bytes, SMALL_CLASSES,
                           allocator.usable_bytes(block, size.bytes));
    if (find_plain_account(thread, word, &account) &&
        (likely(arena_stays_over_floor(arena, size.bytes)) ||
         make_room_over_floor(thread, size.bytes))) {
        count_plain_free_from_any_level(thread, account, block, size);
    } else {
        struct freed_block freed = {origin, block == thread->latest_block, size.bytes,
                                    size.size_class};
        shim_call(thread, count_with_news, &freed);
    }
    *place.word = 0;
    if (mode.is_cached)
        give_back_cached(thread, (struct cached_block){block, place.word}, place.kind);
    else
        allocator.release(block, 0);
    shim_step_back(thread, generation);
}

void count_missed_free(struct thread *thread, void *fresh)
{
    struct missed_free missed;
    struct account *account;
    if (!missed_free_find(fresh, &missed))
        return;
    if (present_mode().takes_all_stacks ||
        !find_plain_account(thread, *missed.place.word, &account) ||
        !arena_stays_over_floor(&thread->arena, missed.size)) {
        shim_call(thread, heap_count_missed_free, fresh);
        return;
    }
    struct small_size size = {missed.size, missed.place.kind};
    arena_add_rounding(&thread->arena.stored->counts.extra_freed_bytes, size.size_class,
                       missed.usable_bytes);
    count_plain_free_from_any_level(thread, account, missed.block, size);
    *missed.place.word = 0;
}

static INLINE void free_stamped(void *block, struct stamp_place place)
{
    struct thread *thread = self.thread;
    if (unlikely(!may_go_quickly(thread) || (*place.word & STAMP_UNUSUAL) ||
                 stamp_origin(*place.word) < first_origin ||
                 arena_tick_is_due(&thread->arena, PAUSE_FREE)))
        heap_free(block, 0);
    else
        IN_PRESENT_MODE(free_in_mode, thread, block, place);
}

void heap_free_stamped(void *block, struct stamp_place place)
{
    free_stamped(block, place);
}

static APART void free_otherwise(void *block)
{
    struct stamp_place place;
    if (likely(stamp_find(block, &place)))
        free_stamped(block, place);
    else
        heap_free(block, 0);
}

static APART void cache_with_spill(struct cached_block freed, size_t size_class)
{
    struct thread *thread = self.thread;
    int64_t generation = shim_step_in(thread);
    give_back_cached(thread, freed, size_class);
    shim_step_back(thread, generation);
}

static INLINE void free_cached(struct thread *thread, struct cached_block freed,
                               struct small_size size, struct account *account)
{
    count_plain_free(thread, account, freed.block, size);
    *freed.stamp = 0;
    if (unlikely(!cache_put(&thread->cache, size.size_class, freed)))
        cache_with_spill(freed, size.size_class);
}

static APART void free_from_high(struct cached_block freed, struct small_size size,
                                 struct account *account)
{
    struct thread *thread = self.thread;
    shim_hold_signals();
    arena_note_high_before_free(&thread->arena);
    count_plain_free(thread, account, freed.block, size);
    *freed.stamp = 0;
    give_back_cached(thread, freed, size.size_class);
    shim_step_out();
}

/* The account's address comes from four loads in a row, and later loads may wait for a store to it.
 * Where the branch is predicted, the same address comes from one. */
static INLINE struct account *as_predicted(struct thread *thread, struct account *account)
{
    struct account *guess = thread->latest_freed;
    bool is_right = guess == account;
    __asm__("" : "+r"(guess));
    if (likely(is_right))
        return guess;
    thread->latest_freed = account;
    return account;
}

UNGUARDED EXPORTED void free(void *block)
{
    struct thread *thread = self.thread;
    struct stamp_place place;
    struct account *account;
    if (unlikely(!may_use_cache(thread) || !stamp_search(block, false, &place))) {
        free_otherwise(block);
        return;
    }
    struct cached_block freed = {block, place.word};
    stamp_word word = *place.word;
    struct small_size size = {word & STAMP_SIZE_MASK, place.kind};
    if (!find_plain_account(thread, word, &account) ||
        !arena_can_free_quickly(&thread->arena, size.bytes))
        free_otherwise(block);
    else if (unlikely(arena_is_at_new_high(&thread->arena)))
        free_from_high(freed, size, account);
    else
        free_cached(thread, freed, size, as_predicted(thread, account));
}
