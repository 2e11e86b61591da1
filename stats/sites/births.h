/* The site and birth of every live block, for when all stacks are taken. It is private memory.
 *
 * Live blocks that take up at least 2^n bytes start at least that far apart. So each power of two
 * has a sparse array with a word for every 2^n addresses, which needs no keys and no lock, and
 * keeps neighbours in the heap together. `room_bytes` is what a block is known to take up.
 */
#pragma once

#include "stats/record/record.h"
#include "stats/record/site_rows.h"
#include "stats/sites/number_map.h"

/* Zeroed, it is empty. */
struct births {
    struct number_map leaves;
    struct lock lock;
    struct scratch memory;
};

enum {
    BIRTH_LEAF_BITS = 7,
    BIRTH_SITE_BITS = 20,
    BIRTH_TICK_SHIFT = 11, /* the other bits count about 2 microseconds each, for over a year */
};
_Static_assert(MAX_SITES <= 1 << BIRTH_SITE_BITS, "a site must fit in a birth");

uint64_t *births_add_leaf(struct births *births, uint64_t key);

/* Blocks are at least 16 bytes apart. */
static inline unsigned birth_scale(size_t room_bytes)
{
    return 63 - (unsigned)__builtin_clzl(room_bytes | 16);
}

/* NULL if its leaf does not exist, and is not to be or cannot be made. */
static inline uint64_t *birth_of(struct births *births, uintptr_t address, size_t room_bytes,
                                 bool create)
{
    uintptr_t index = address >> birth_scale(room_bytes);
    uint64_t key = (uint64_t)birth_scale(room_bytes) << 56 | index >> BIRTH_LEAF_BITS;
    uint64_t *leaf = (uint64_t *)map_get(&births->leaves, key);
    if (unlikely(!leaf) && create)
        leaf = births_add_leaf(births, key);
    return leaf ? &leaf[index % (1 << BIRTH_LEAF_BITS)] : NULL;
}

/* For a block that stands for itself alone. False without memory. */
static inline bool births_put(struct births *births, uintptr_t address, size_t room_bytes,
                              const struct sample *sample)
{
    uint64_t *birth = birth_of(births, address, room_bytes, true);
    if (birth)
        *birth = (uint64_t)sample->born_ns >> BIRTH_TICK_SHIFT << BIRTH_SITE_BITS | sample->site;
    return birth != NULL;
}

/* For a block that was put, and is still live. Takes no lock. */
static inline bool births_get(struct births *births, uintptr_t address, size_t room_bytes,
                              size_t size, struct sample *sample)
{
    const uint64_t *birth = birth_of(births, address, room_bytes, false);
    if (birth)
        *sample =
            (struct sample){.site = (uint32_t)(*birth % (1 << BIRTH_SITE_BITS)),
                            .born_ns = (int64_t)(*birth >> BIRTH_SITE_BITS << BIRTH_TICK_SHIFT),
                            .weight = {.blocks = 1, .bytes = (int64_t)size}};
    return birth != NULL;
}
