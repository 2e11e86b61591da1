#include "interpose/heap/scannable.h"

#include "interpose/heap/blocks.h"
#include "stats/strings.h"

enum {
    MOST_CLEARED_BYTES = 32 * MIB, /* more is mapped afresh, and may never be touched */
    CALL_FRAME_WORDS = 40,
};

_Static_assert(ENTRY_POINTS - 1 <= NOTED_ENTRY_POINT, "an entry point must fit in the notes");

_Thread_local struct next_notes next_notes;

void notes_begin(struct stamp_place place, enum entry_point by_flags)
{
    int64_t *birth_ns = stamp_birth_ns(place.word);
    int64_t notes = (next_notes.entry_point ? next_notes.entry_point : by_flags) |
                    (next_notes.ignoring_depth > 0 ? NOTED_IGNORED : 0);
    /* Earlier rather than later, so that no age is below zero. */
    *birth_ns = ((*birth_ns - ALL_NOTES) & ~(int64_t)ALL_NOTES) | notes;
}

static int64_t *notes_word(uintptr_t block)
{
    struct stamp_place place;
    return stamp_find((void *)block, &place) ? stamp_birth_ns(place.word) : NULL;
}

unsigned notes_of(uintptr_t block)
{
    const int64_t *word = notes_word(block);
    return word ? (unsigned)(shared_read(word) & ALL_NOTES) : 0;
}

void notes_add(uintptr_t block, unsigned notes)
{
    int64_t *word = notes_word(block);
    if (word)
        __atomic_fetch_or(word, notes, __ATOMIC_RELAXED);
}

struct lookup {
    uintptr_t address;
    uintptr_t block;
};

static void take_if_around(void *context, uintptr_t block, struct stamp stamp)
{
    struct lookup *lookup = context;
    if (lookup->address - block < higher(stamp.size, 1))
        lookup->block = block;
}

uintptr_t block_around(uintptr_t address)
{
    const size_t farthest_bytes = (size_t)64 << 30;
    struct lookup lookup = {address, 0};
    uintptr_t page = page_of(address);
    blocks_visit(page, page + PAGE_BYTES, take_if_around, &lookup);
    if (!lookup.block)
        blocks_visit_last(page - lower(page, farthest_bytes), page, take_if_around, &lookup);
    return lookup.block;
}

/* Reading a page that is still untouched takes no memory. */
void clear_leftovers(void *block, size_t from, size_t to)
{
    uintptr_t end = (uintptr_t)block + lower(to, from + MOST_CLEARED_BYTES);
    for (uintptr_t at = (uintptr_t)block + from, stop; at < end; at = stop) {
        stop = lower(page_of(at) + PAGE_BYTES, end);
        if (!is_all_zero((void *)at, stop - at))
            memset((void *)at, 0, stop - at);
    }
}

/* The next variadic function or lazy binding would save the registers on the stack. */
#if __has_attribute(zero_call_used_regs)
__attribute__((zero_call_used_regs("all")))
#endif
void *
without_trace(void *block)
{
    volatile uintptr_t frames[CALL_FRAME_WORDS];
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = 0;
    return block;
}
