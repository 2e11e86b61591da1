/* Memory for things that are built once and dropped together, such as a profile.
 *
 * It does not come from malloc, so the shim can use it in a signal handler. A zeroed struct is an
 * empty scratch. One thread at a time.
 */
#pragma once

#include "stats/basics.h"

struct scratch {
    struct scratch_chunk *newest;
    bool exhausted; /* some request was refused */
};

/* Returns zeroed memory for `count` items, or NULL when the system has none. */
void *scratch_take(struct scratch *scratch, size_t count, size_t item_bytes);

/* Copies at most `limit` bytes of text. Without memory the result is "", never NULL. */
const char *scratch_text(struct scratch *scratch, const char *text, size_t limit);

void scratch_release(struct scratch *scratch);

/* For a local scratch, which is then released as its block ends. */
#define AUTO_RELEASED __attribute__((cleanup(scratch_release)))

/* Gives a LIST room for `capacity` zeroed rows, and a count of 0. False without memory. */
#define LIST_RESERVE(list, scratch, capacity) \
    ((list).count = 0, ((list).rows = scratch_take(scratch, capacity, sizeof *(list).rows)) != NULL)
