#include "interpose/heap/stamp.h"

/* A later entry holds 14 bits above its two zero ones. */
enum {
    PIECE_BITS = 14,
    PIECE_SHIFT = 2,
    ORIGIN_PIECES = 3,
    SIZE_PIECES = LONG_ENTRIES - 1 - ORIGIN_PIECES
};

static void write_pieces(stamp_entry *entries, int count, uint64_t value)
{
    for (int i = 0; i < count; i++)
        entries[i] = (stamp_entry)(value >> PIECE_BITS * i << PIECE_SHIFT);
}

static uint64_t read_pieces(const stamp_entry *entries, int count)
{
    uint64_t value = 0;
    for (int i = 0; i < count; i++)
        value |= (uint64_t)(entries[i] >> PIECE_SHIFT) << PIECE_BITS * i;
    return value;
}

static bool is_long(stamp_entry first)
{
    return (first & ~WIDE_SAMPLED) == (LONG_STAMP << WIDE_SIZE_SHIFT | WIDE_IRREGULAR | WIDE_MARK);
}

void stamp_write(stamp_entry *entries, struct stamp stamp)
{
    uint32_t sampled = stamp.sampled ? WIDE_SAMPLED : 0;
    if (stamp.origin >= WIDE_ORIGINS || (!stamp.regular && stamp.size >= LONG_STAMP)) {
        write_pieces(entries + 1, ORIGIN_PIECES, stamp.origin);
        write_pieces(entries + 1 + ORIGIN_PIECES, SIZE_PIECES, stamp.size);
        entries[0] =
            (stamp_entry)(LONG_STAMP << WIDE_SIZE_SHIFT | sampled | WIDE_IRREGULAR | WIDE_MARK);
    } else if (!stamp.regular) {
        store_two(entries, wide_key(stamp.origin) | (uint32_t)stamp.size << WIDE_SIZE_SHIFT |
                               sampled | WIDE_IRREGULAR);
    } else if (stamp.size > TINY_MAX_BYTES) {
        store_two(entries,
                  wide_key(stamp.origin) | (uint32_t)(stamp.size - 1) << WIDE_SIZE_SHIFT | sampled);
    } else {
        entries[0] = (stamp_entry)(tiny_key(stamp.origin) | (stamp.size - 1) << TINY_SIZE_SHIFT |
                                   (stamp.sampled ? TINY_SAMPLED : 0));
    }
}

struct stamp stamp_read(const stamp_entry *entries)
{
    struct stamp stamp = stamp_read_if_regular(entries);
    if (is_long(entries[0])) {
        stamp.size = read_pieces(entries + 1 + ORIGIN_PIECES, SIZE_PIECES);
        stamp.origin = (uint32_t)read_pieces(entries + 1, ORIGIN_PIECES);
    } else if (!stamp.regular) {
        stamp.size--;
    }
    return stamp;
}

void stamp_clear(stamp_entry *entries)
{
    if (entries[0] & TINY_MARK)
        entries[0] = 0;
    else if (is_long(entries[0]))
        memset(entries, 0, LONG_ENTRIES * sizeof *entries);
    else
        store_two(entries, 0);
}
