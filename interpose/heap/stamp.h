/* A block's stamp: its origin and its requested size, in one word beside the heap.
 *
 *     unusual:1  origin:19  halfway:1  slack:11
 *
 * The slack is how far the size lies below the top size of the block's page. A block is unusual if
 * it is sampled, or if its size cannot be told that way and is kept apart. When every stack is
 * taken, every block counts as sampled, and the time of its birth follows its stamp.
 */
#pragma once

#include "stats/record/record.h"

#include <string.h>

typedef uint32_t stamp_word;

enum {
    SLACK_MASK = (1 << 11) - 1,
    SIZE_APART = SLACK_MASK - 1, /* as the slack; one more if the block is sampled too */
    STAMP_HALFWAY = 1 << 11,     /* the block starts in the middle of its slot */
    STAMP_ORIGIN_SHIFT = 12,
};

#define STAMP_UNUSUAL ((stamp_word)MAX_ORIGINS << STAMP_ORIGIN_SHIFT)
_Static_assert(STAMP_UNUSUAL == UINT32_C(1) << 31, "an origin must just fit in a stamp");

/* The origins in stamps that are none of the record's. */
enum { NO_STAMP, UNCOUNTED_ORIGIN /* of heaptally's own blocks */, FIRST_COUNTED_ORIGIN };

struct stamp {
    size_t size;
    uint32_t origin;
    bool sampled;
};

static inline uint32_t stamp_origin(stamp_word word)
{
    return (word & ~STAMP_UNUSUAL) >> STAMP_ORIGIN_SHIFT;
}

static inline void stamp_write_birth(stamp_word *word, int64_t born_ns)
{
    memcpy(word + 1, &born_ns, sizeof born_ns);
}

static inline int64_t stamp_birth_ns(const stamp_word *word)
{
    int64_t born_ns;
    memcpy(&born_ns, word + 1, sizeof born_ns);
    return born_ns;
}
