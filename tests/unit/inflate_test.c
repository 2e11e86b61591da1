#include "interpose/stacks/inflate.h"
#include "tests/support/test.h"

#include <zlib.h>

static const struct {
    int level;
    int strategy;
} ways[] = {{0, Z_DEFAULT_STRATEGY}, {9, Z_DEFAULT_STRATEGY}, {6, Z_FIXED}, {6, Z_HUFFMAN_ONLY}};

TEST_EACH(what_zlib_packs_comes_back_and_damage_is_noticed, ways)
{
    static uint8_t plain[100 * KIB];
    static uint8_t packed[2 * sizeof plain];
    static uint8_t unpacked[sizeof plain];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t at = 0; at < sizeof plain;) {
        size_t distance = 1 + g_rand_int(random) % (1U << g_rand_int_range(random, 0, 16));
        plain[at++] = (uint8_t)g_rand_int(random);
        for (int left = g_rand_int_range(random, 0, 300);
             left-- && distance <= at && at < sizeof plain; at++)
            plain[at] = plain[at - distance];
    }
    z_stream stream = {
        .next_in = plain, .avail_in = sizeof plain, .next_out = packed, .avail_out = sizeof packed};
    deflateInit2(&stream, ways[_i].level, Z_DEFLATED, 15, 8, ways[_i].strategy);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    size_t bytes = stream.total_out;
    deflateEnd(&stream);

    ck_assert(inflate_exactly(packed, bytes, unpacked, sizeof plain));
    ck_assert_mem_eq(unpacked, plain, sizeof plain);
    ck_assert(!inflate_exactly(packed, bytes - 1, unpacked, sizeof plain));
    ck_assert(!inflate_exactly(packed, bytes, unpacked, sizeof plain - 1));
    packed[bytes / 2] ^= 1;
    ck_assert(!inflate_exactly(packed, bytes, unpacked, sizeof plain));
}
