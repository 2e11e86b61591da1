/* Frees that went past the shim, through a pointer that the program took before an attach.
 *
 * Such a block keeps its stamp, which shows when the allocator gives its address out again.
 */
#pragma once

#include "interpose/heap/steps.h"

struct missed_free {
    void *block;
    struct stamp_place place;
    size_t size;
    size_t usable_bytes;
};

/* `place` is from place_for_new_block, which gives none rather than reserve a stamped one. */
static INLINE bool may_follow_missed_free(struct stamp_place place)
{
    return allocator.has_older_blocks &&
           unlikely(!place.word || (*place.word && stamp_origin(*place.word) != UNCOUNTED_ORIGIN));
}

/* Only after may_follow_missed_free: a sweep spares a page only if that has a stamp. */
static inline bool missed_free_find(void *fresh, struct missed_free *missed)
{
    struct stamp_place place;
    if (!stamp_find(fresh, &place) || !*place.word)
        return false;
    uintptr_t half = place.halfway_bytes;
    uintptr_t address = ((uintptr_t)fresh & ~half) | (*place.word & STAMP_HALFWAY ? half : 0);
    size_t size = stamp_read(*place.word, place, address).size;
    *missed = (struct missed_free){(void *)address, place, size,
                                   usable_bytes_in(place.kind, fresh, size)};
    return true;
}
