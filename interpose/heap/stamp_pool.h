/* Memory for the pages' arrays of stamps. It goes back to the kernel as they do.
 *
 * An array is whole cache lines, so that threads with pages of their own share none. Callers take
 * turns. A forked child starts a pool of its own, since its parent's may have been in mid-change.
 */
#pragma once

#include "stats/record/stamp.h"

/* The pool grows by chunks of this size and alignment. With births, each is followed by one of
 * twice its size, which has a time for every stamp. */
enum { STAMP_CHUNK_BYTES = 512 * KIB, STAMP_ARRAY_ALIGNMENT = 64 };

void stamp_pool_boot(bool with_births);

static inline int64_t *stamp_birth_ns(const stamp_word *word)
{
    return (int64_t *)((uintptr_t)word + (uintptr_t)word % STAMP_CHUNK_BYTES + STAMP_CHUNK_BYTES);
}

/* Zeroed, and at most a page. NULL without memory. */
void *stamp_pool_take(size_t bytes);

/* Makes sure of so many bytes for arrays that need no page fault. */
void stamp_pool_prefault(size_t bytes);

/* What the arrays in use take, times of birth aside. Any thread may ask. */
size_t stamp_pool_used_bytes(void);

/* A reader that is a moment late may still look at it, and at the page after it. */
void stamp_pool_give_back(void *array);

/* What is resident, and the most since the call before. Any thread may ask. */
struct stamp_pool_size {
    int64_t bytes;
    int64_t most_bytes;
};

struct stamp_pool_size stamp_pool_size(void);
