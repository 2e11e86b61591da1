/* The long way through a heap call, which serves every request in every state.
 *
 * Flags are those of allocator.h. A failure returns NULL with errno ENOMEM, and is counted.
 */
#pragma once

#include "interpose/heap/allocator.h"
#include "interpose/platform/unwind_rule.h"

#include <string.h>

void *heap_allocate(size_t size, int flags, struct caller caller);

/* A zeroed block whose last `own_bytes` the program would not ask for without heaptally. They count
 * as rounding. */
void *heap_allocate_with_own_part(size_t size, size_t own_bytes, struct caller caller);

/* `block` is not NULL, and `size` is not 0. */
void *heap_resize(void *block, size_t size, int flags, struct caller caller);

void heap_free(void *block, int flags);

/* Counts the free that was missed at the address of this new block, if any. On the shim stack. */
void heap_count_missed_free(void *fresh);

/* As free, for a block whose stamp has been found. */
void heap_free_stamped(void *block, struct stamp_place place);

/* `block` is not NULL. */
size_t heap_usable_bytes(void *block, bool as_requested);

/* Counts a request that was refused before it reached the allocator, and sets errno. */
void *heap_refuse(int error);

/* Knowing that a length is short, gcc would copy with a string instruction, which takes several
 * times as long as libc's functions to start. */
static inline size_t of_unknown_length(size_t bytes)
{
    __asm__("" : "+r"(bytes));
    return bytes;
}

/* The program may have filled all that malloc_usable_size promised it. */
static inline void copy_small_block(void *to, size_t size, const void *from, size_t old_class)
{
    int64_t usable_bytes = small_class_bytes[old_class];
    int64_t bytes = smaller((int64_t)round_up(size, GRANULE_BYTES), usable_bytes);
    memcpy(to, from, of_unknown_length((size_t)bytes));
}
