#include "interpose/heap/quick.h"
#include "interpose/heap/scannable.h"

/* Gives the new block and its place, or NULL with nothing done. */
static INLINE void *move_cached(struct thread *thread, void *block, struct small_size size,
                                struct stamp_place *place)
{
    struct stamp_place old = *place;
    if (size.size_class == old.kind)
        return block;
    void *moved = take_block(thread, size, place);
    if (likely(moved)) {
        copy_small_block(moved, size.bytes, block, old.kind);
        *old.word = 0;
        give_back_cached(thread, (struct cached_block){block, old.word}, old.kind);
    }
    return moved;
}

/* The stamp goes first, since another thread may be given the address at once. */
static INLINE void *move_native(struct thread *thread, void *block, struct small_size size,
                                struct stamp_place *place)
{
    stamp_word word = *place->word;
    size_t usable_bytes = usable_bytes_in(place->kind, block, word & size_mask_of(*place));
    *place->word = 0;
    void *moved = allocator.resize(block, usable_bytes, request_for(size.bytes), 0);
    if (unlikely(!moved)) {
        stamp_again(block, usable_bytes, stamp_read(word, *place, (uintptr_t)block));
        return NULL;
    }
    arena_add_rounding(&thread->arena.stored->counts.extra_freed_bytes, place->kind, usable_bytes);
    *place = place_native_block(thread, moved, size);
    return moved;
}

static INLINE void *resize_inside(struct thread *thread, void *block, size_t bytes,
                                  struct caller caller, struct mode mode)
{
    struct arena *arena = &thread->arena;
    struct stamp_place place;
    struct account *old_account;
    if (!stamp_search(block, !mode.is_cached, &place) || is_left_over(place.kind, mode) ||
        !find_plain_account(thread, *place.word, &old_account))
        return NULL;
    struct small_size old_size = {*place.word & size_mask_of(place), place.kind};
    struct small_size size = small_size_of(bytes);
    int64_t born_ns = mode.takes_all_stacks ? *stamp_birth_ns(place.word) : 0;
    struct account *account = find_account(thread, caller, mode);
    if (unlikely(!account || !arena_stays_over_floor(arena, old_size.bytes)))
        return NULL;
    void *moved = mode.is_cached ? move_cached(thread, block, size, &place)
                                 : move_native(thread, block, size, &place);
    if (unlikely(!moved))
        return NULL;

    if (mode.takes_all_stacks)
        ages_count_own_death(thread, born_ns, old_account->origin, old_size.bytes);
    count_plain_free_from_any_level(thread, old_account, block, old_size);
    arena_put_off_free_tick(arena);
    if (mode.is_cached || likely(place.word))
        count_plain_allocation(thread, account, moved, place, size, mode);
    else
        record_note(arena->record, SHORTFALL_UNCOUNTED_CALLS);
    return moved;
}

static INLINE void *resize_in_mode(struct thread *thread, void *block, size_t bytes,
                                   struct caller caller, struct mode mode)
{
    int64_t generation = shim_step_in(thread);
    void *moved =
        is_still_current(generation) ? resize_inside(thread, block, bytes, caller, mode) : NULL;
    shim_step_back(thread, generation);
    return likely(moved) ? moved : heap_resize(block, bytes, 0, caller);
}

static INLINE void *resize_by(void *block, size_t bytes, struct caller caller)
{
    struct thread *thread = self.thread;
    if (may_allocate_plainly(thread, bytes))
        return IN_PRESENT_MODE(resize_in_mode, thread, block, bytes, caller);
    if (bytes != 0)
        return heap_resize(block, bytes, 0, caller);
    free(block);
    return NULL;
}

static APART void *allocate_for_realloc(size_t bytes, int flags)
{
    next_notes.entry_point = ENTRY_REALLOC;
    return allocate_otherwise(bytes, flags);
}

void *resize_for(void *block, size_t bytes, struct caller caller)
{
    return resize_by(block, bytes, caller);
}

/* It finds its caller as allocate_otherwise does. */
static APART void *resize(void *block, size_t bytes)
{
    return resize_by(block, bytes, CALLER);
}

UNGUARDED EXPORTED void *realloc(void *block, size_t size)
{
    return block ? resize(block, size)
                 : allocate_or(size, 0, CALLER_WITHOUT_BP, allocate_for_realloc);
}
