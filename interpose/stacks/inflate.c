#include "interpose/stacks/inflate.h"

#include <string.h>

enum { LONGEST_CODE = 15, END_OF_BLOCK = 256, LITERALS = 288, DISTANCES = 32, CODE_LENGTHS = 19 };
enum block_kind { STORED, FIXED_CODES, OWN_CODES };

struct stream {
    const uint8_t *packed;
    size_t packed_bits;
    size_t bits_read;
    uint8_t *plain;
    size_t plain_bytes;
    size_t written;
    bool is_damaged;
};

/* A canonical Huffman code. */
struct code {
    uint16_t counts[LONGEST_CODE + 1]; /* by length */
    uint16_t symbols[LITERALS];        /* in the order of their codes */
};

static size_t take_bits(struct stream *stream, size_t count)
{
    size_t value = 0;
    stream->is_damaged |= stream->packed_bits - stream->bits_read < count;
    for (size_t i = 0; i < count && !stream->is_damaged; i++, stream->bits_read++)
        value |= (size_t)(stream->packed[stream->bits_read / 8] >> stream->bits_read % 8 & 1) << i;
    return value;
}

static void make_code(struct code *code, const uint8_t *lengths, size_t count)
{
    size_t placed = 0;
    for (size_t length = 1; length <= LONGEST_CODE; length++) {
        size_t first = placed;
        for (size_t symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length)
                code->symbols[placed++] = (uint16_t)symbol;
        code->counts[length] = (uint16_t)(placed - first);
    }
}

static size_t take_symbol(struct stream *stream, const struct code *code)
{
    const uint16_t *symbols = code->symbols;
    for (size_t length = 1, rank = 0; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + take_bits(stream, 1);
        if (rank < code->counts[length])
            return symbols[rank];
        rank -= code->counts[length];
        symbols += code->counts[length];
    }
    stream->is_damaged = true;
    return 0;
}

static void put(struct stream *stream, size_t byte)
{
    stream->is_damaged |= stream->written == stream->plain_bytes;
    if (!stream->is_damaged)
        stream->plain[stream->written++] = (uint8_t)byte;
}

/* Lengths and distances are coded alike. After two groups that stand for themselves, each group of
 * symbols has one more extra bit. */
static size_t take_amount(struct stream *stream, size_t symbol, size_t group)
{
    if (symbol < 2 * group)
        return symbol;
    size_t extra_bits = symbol / group - 1;
    return ((group + symbol % group) << extra_bits) + take_bits(stream, extra_bits);
}

static void take_coded_block(struct stream *stream, const uint8_t *lengths, size_t literal_count,
                             size_t distance_count)
{
    enum { SHORTEST_COPY = 3, LONGEST_COPY = 258, LONGEST_COPY_SYMBOL = 285 };
    struct code literals;
    struct code distances;
    make_code(&literals, lengths, literal_count);
    make_code(&distances, lengths + literal_count, distance_count);
    for (size_t symbol;
         !stream->is_damaged && (symbol = take_symbol(stream, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            put(stream, symbol);
            continue;
        }
        size_t length = symbol == LONGEST_COPY_SYMBOL
                            ? LONGEST_COPY
                            : SHORTEST_COPY + take_amount(stream, symbol - END_OF_BLOCK - 1, 4);
        size_t distance = 1 + take_amount(stream, take_symbol(stream, &distances), 2);
        stream->is_damaged |= distance > stream->written;
        for (; length > 0 && !stream->is_damaged; length--)
            put(stream, stream->plain[stream->written - distance]);
    }
}

static void take_block_with_fixed_codes(struct stream *stream)
{
    uint8_t lengths[LITERALS + DISTANCES];
    for (size_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < END_OF_BLOCK ? 9 : i < 280 ? 7 : i < LITERALS ? 8 : 5;
    take_coded_block(stream, lengths, LITERALS, DISTANCES);
}

static void take_block_with_own_codes(struct stream *stream)
{
    enum { REPEAT = 16, FEW_ZEROES };
    static const uint8_t order[CODE_LENGTHS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LITERALS + DISTANCES] = {0};
    size_t literal_count = END_OF_BLOCK + 1 + take_bits(stream, 5);
    size_t count = literal_count + 1 + take_bits(stream, 5);
    for (size_t i = 0, given = 4 + take_bits(stream, 4); i < given; i++)
        lengths[order[i]] = (uint8_t)take_bits(stream, 3);
    struct code code;
    make_code(&code, lengths, CODE_LENGTHS);
    for (size_t done = 0, run; done < count; done += run) {
        size_t symbol = take_symbol(stream, &code);
        run = symbol < REPEAT        ? 1
              : symbol == REPEAT     ? 3 + take_bits(stream, 2)
              : symbol == FEW_ZEROES ? 3 + take_bits(stream, 3)
                                     : 11 + take_bits(stream, 7);
        stream->is_damaged |= run > count - done || (symbol == REPEAT && done == 0);
        if (stream->is_damaged)
            return;
        memset(lengths + done,
               symbol < REPEAT    ? (int)symbol
               : symbol == REPEAT ? lengths[done - 1]
                                  : 0,
               run);
    }
    take_coded_block(stream, lengths, literal_count, count - literal_count);
}

static void take_stored_block(struct stream *stream)
{
    take_bits(stream, -stream->bits_read % 8);
    size_t length = take_bits(stream, 16);
    size_t complement = take_bits(stream, 16);
    stream->is_damaged |= length + complement != UINT16_MAX;
    for (; length > 0 && !stream->is_damaged; length--)
        put(stream, take_bits(stream, 8));
}

static bool has_right_checksum(struct stream *stream)
{
    enum { MODULUS = 65521 };
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    for (size_t i = 0; i < stream->written; i++) {
        sum = (sum + stream->plain[i]) % MODULUS;
        sum_of_sums = (sum_of_sums + sum) % MODULUS;
    }
    take_bits(stream, -stream->bits_read % 8);
    return __builtin_bswap32((uint32_t)take_bits(stream, 32)) == (sum_of_sums << 16 | sum);
}

bool inflate_exactly(const uint8_t *packed, size_t packed_bytes, uint8_t *plain, size_t plain_bytes)
{
    struct stream stream = {packed, 8 * packed_bytes, .plain_bytes = plain_bytes};
    stream.plain = plain;
    take_bits(&stream, 16); /* the method, of which there is only one */
    for (bool is_last = false; !is_last && !stream.is_damaged;) {
        is_last = take_bits(&stream, 1);
        size_t kind = take_bits(&stream, 2);
        if (kind == STORED)
            take_stored_block(&stream);
        else if (kind == FIXED_CODES)
            take_block_with_fixed_codes(&stream);
        else if (kind == OWN_CODES)
            take_block_with_own_codes(&stream);
        else
            return false;
    }
    return has_right_checksum(&stream) && !stream.is_damaged && stream.written == plain_bytes;
}
