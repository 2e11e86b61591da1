/* Reads numbers from a section that may be damaged. Past the end they are 0. */
#pragma once

#include "report/analysis/symbols/elf_file.h"

#include <string.h>

/* The part of `bytes` from `offset` on, and no more than `count` of it. */
static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset, uint64_t count)
{
    return offset < bytes.count
               ? (struct bytes){bytes.start + offset, MIN(count, bytes.count - offset)}
               : (struct bytes){0};
}

static inline struct bytes take_bytes(struct bytes *rest, uint64_t count)
{
    struct bytes taken = bytes_from(*rest, 0, count);
    *rest = bytes_from(*rest, count, UINT64_MAX);
    return taken;
}

/* Little-endian, as is every processor that heaptally runs on. */
static inline uint64_t take_number(struct bytes *rest, size_t width)
{
    uint64_t number = 0;
    if (width <= rest->count && width <= sizeof number && width > 0)
        memcpy(&number, rest->start, width);
    take_bytes(rest, width);
    return number;
}

static inline uint64_t take_leb128(struct bytes *rest, bool is_signed)
{
    uint64_t number = 0;
    uint64_t byte;
    unsigned shift = 0;
    do {
        byte = take_number(rest, 1);
        number |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
}
