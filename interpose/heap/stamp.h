/* A block's stamp: its requested size and its origin, in as few 16-bit entries as will do.
 *
 * The side table has an entry for every 16 bytes, so a block owns one entry per 16 bytes of its
 * own. The low bits of an entry say what it is:
 *
 *   ..1  tiny, one entry:    origin:10  size-1:4  sampled:1  1
 *   .10  wide, two entries:  size:12  sampled:1  irregular:1  1 0,  then origin:14  0 0
 *   .00  nothing, or a later entry of a stamp
 *
 * A regular block fills exactly its size class in jemalloc, and its size is stored less one. An
 * irregular one with the size LONG_STAMP has a long stamp: its origin and size are in the entries
 * that follow. A block whose origin does not fit its own entries is allocated larger.
 */
#pragma once

#include "stats/size_class.h"

#include <string.h>

typedef uint16_t stamp_entry;

enum {
    TINY_MAX_BYTES = GRANULE_BYTES,
    TINY_CLASS = 0,
    TINY_MARK = 1,
    TINY_SAMPLED = 2,
    TINY_SIZE_SHIFT = 2,
    TINY_ORIGIN_SHIFT = 6,
    TINY_ORIGINS = 1 << 10,
    TINY_KEY_BITS = 0xffc3,

    WIDE_MARK = 2,
    WIDE_IRREGULAR = 4,
    WIDE_SAMPLED = 8,
    WIDE_SIZE_SHIFT = 4,
    WIDE_ORIGIN_SHIFT = 18,
    WIDE_ORIGINS = 1 << 14,

    LONG_STAMP = 4095,
    LONG_ENTRIES = 8,
};

#define WIDE_KEY_BITS UINT32_C(0xffff000f)

/* The origin in the stamps of heaptally's own blocks. */
enum { UNCOUNTED_ORIGIN = 0 };

struct stamp {
    size_t size;
    uint32_t origin;
    bool sampled;
    bool regular;
};

/* The least that a block must be allocated with, to own the entries of this stamp. */
static inline size_t stamp_room_bytes(size_t size, uint32_t origin)
{
    if (origin >= WIDE_ORIGINS)
        return (size_t)LONG_ENTRIES * GRANULE_BYTES;
    return size - 1 < TINY_MAX_BYTES && origin < TINY_ORIGINS ? GRANULE_BYTES : 2 * GRANULE_BYTES;
}

/* Whether a block with no special alignment needs no more than its own size class. */
static inline bool stamp_can_be_regular(size_t size, uint32_t origin)
{
    return size - 1 < SMALL_MAX_BYTES &&
           origin < (size > TINY_MAX_BYTES ? WIDE_ORIGINS : TINY_ORIGINS);
}

/* A key is a stamp without its size: regular, and not sampled. */
static inline uint32_t tiny_key(uint32_t origin)
{
    return origin << TINY_ORIGIN_SHIFT | TINY_MARK;
}

static inline uint32_t wide_key(uint32_t origin)
{
    return origin << WIDE_ORIGIN_SHIFT | WIDE_MARK;
}

static inline size_t tiny_size(uint32_t entries)
{
    return (entries >> TINY_SIZE_SHIFT) % TINY_MAX_BYTES + 1;
}

static inline size_t wide_size(uint32_t entries)
{
    return ((size_t)entries >> WIDE_SIZE_SHIFT) % SMALL_MAX_BYTES + 1;
}

/* Both entries at once. For a tiny block the second is its neighbour's, and is ignored. */
__attribute__((no_sanitize("thread"))) static inline uint32_t load_two(const stamp_entry *entries)
{
    uint32_t both;
    memcpy(&both, entries, sizeof both);
    return both;
}

static inline void store_two(stamp_entry *entries, uint32_t both)
{
    memcpy(entries, &both, sizeof both);
}

static inline bool stamp_begins_at(const stamp_entry *entries)
{
    return entries[0] & (TINY_MARK | WIDE_MARK);
}

/* Anything else, no stamp included, reads as not regular. */
static inline struct stamp stamp_read_if_regular(const stamp_entry *entries)
{
    uint32_t both = load_two(entries);
    if (both & TINY_MARK)
        return (struct stamp){tiny_size(both), (uint32_t)(stamp_entry)both >> TINY_ORIGIN_SHIFT,
                              both & TINY_SAMPLED, true};
    return (struct stamp){wide_size(both), both >> WIDE_ORIGIN_SHIFT, both & WIDE_SAMPLED,
                          (both & (WIDE_MARK | WIDE_IRREGULAR)) == WIDE_MARK};
}

void stamp_write(stamp_entry *entries, struct stamp stamp);

/* A stamp must begin there. */
struct stamp stamp_read(const stamp_entry *entries);
void stamp_clear(stamp_entry *entries);
