#include "interpose/heap/stamp.h"
#include "tests/support/test.h"

static const size_t sizes[] = {0,    1,    15,   16,   17,      32,
                               4094, 4095, 4096, 4097, 1 << 30, ((size_t)1 << 47) - 1};
static const uint32_t origins[] = {
    0, 1, TINY_ORIGINS - 1, TINY_ORIGINS, WIDE_ORIGINS - 1, WIDE_ORIGINS, UINT32_MAX};

static void assert_round_trip(struct stamp stamp)
{
    size_t owned_bytes = MAX(stamp_room_bytes(stamp.size, stamp.origin), stamp.size);
    if (!stamp.regular)
        owned_bytes = MAX(owned_bytes, 2 * GRANULE_BYTES);
    stamp_entry entries[LONG_ENTRIES + 1] = {0};
    size_t owned = MIN((owned_bytes + GRANULE_BYTES - 1) / GRANULE_BYTES, LONG_ENTRIES);
    entries[owned] = UINT16_MAX; /* the neighbour's */

    stamp_write(entries, stamp);
    struct stamp read = stamp_read(entries);
    ck_assert(stamp_begins_at(entries));
    ck_assert_uint_eq(read.size, stamp.size);
    ck_assert_uint_eq(read.origin, stamp.origin);
    ck_assert(read.sampled == stamp.sampled && read.regular == stamp.regular);
    for (size_t i = 1; i < owned; i++)
        ck_assert(!stamp_begins_at(&entries[i]));
    stamp_clear(entries);
    for (size_t i = 0; i <= owned; i++)
        ck_assert_uint_eq(entries[i], i == owned ? UINT16_MAX : 0);
}

TEST_EACH(stamp_reads_back_and_stays_within_its_own_entries, sizes)
{
    for (size_t i = 0; i < 2 * COUNT_OF(origins); i++) {
        struct stamp stamp = {sizes[_i], origins[i / 2], .sampled = i % 2};
        assert_round_trip(stamp);
        stamp.regular = stamp_can_be_regular(stamp.size, stamp.origin);
        assert_round_trip(stamp);
    }
}
