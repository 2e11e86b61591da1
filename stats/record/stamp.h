/* A block's stamp: its origin and its requested size, in one word beside the heap.
 *
 *     unusual:1  origin:19  size:12
 *
 * A block is unusual if it is sampled, or if its size is too large and is kept apart. Where a block
 * can start in the middle of its slot, the top bit of the size tells that instead. When every stack
 * is taken, each stamp has a time of birth too (stamp_pool.h).
 */
#pragma once

#include "stats/record/record.h"

typedef uint32_t stamp_word;

enum {
    STAMP_ORIGIN_SHIFT = 12,
    STAMP_SIZE_MASK = (1 << STAMP_ORIGIN_SHIFT) - 1,
    STAMP_HALFWAY = 1 << (STAMP_ORIGIN_SHIFT - 1),
    /* The two highest values stand for a size that is kept apart: the last, of a sampled block. */
    MOST_STAMPED_BYTES = STAMP_SIZE_MASK - 2,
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
