#include "interpose/stacks/frame_table.h"

#include "stats/sort.h"

#include <string.h>

enum { SMALLEST_PROCEDURE_BYTES = 24 };

static int by_code(const void *a, const void *b)
{
    return descending(((const struct table_entry *)b)->code, ((const struct table_entry *)a)->code);
}

size_t frame_table_room(size_t bytes)
{
    return round_up(bytes, sizeof(uint64_t)) + sizeof(struct table_header) +
           bytes / SMALLEST_PROCEDURE_BYTES * sizeof(struct table_entry);
}

static uint64_t number_at(const uint8_t *at, size_t width)
{
    uint64_t number = 0;
    memcpy(&number, at, width);
    return number;
}

/* Version 4 of a common entry has two sizes after its augmentation, which .eh_frame never has. */
static void lower_version(uint8_t *version, size_t bytes)
{
    enum { SIZES_BYTES = 2 };
    size_t sizes_at = strnlen((const char *)version, bytes) + 1;
    if (sizes_at + SIZES_BYTES > bytes || *version != 4)
        return;
    *version = 3;
    memmove(version + sizes_at, version + sizes_at + SIZES_BYTES, bytes - sizes_at - SIZES_BYTES);
    memset(version + bytes - SIZES_BYTES, 0, SIZES_BYTES);
}

/* An entry is its length, an id, and for a procedure its address and size. In .eh_frame the id of a
 * common entry is 0, not -1, and a procedure's is the distance to that entry, not its offset. */
const struct table_header *frame_table_make(uint8_t *section, size_t bytes,
                                            const struct segments *segments)
{
    struct table_header *header = (void *)(section + round_up(bytes, sizeof(uint64_t)));
    struct table_entry *table = (void *)(header + 1);
    *header = (struct table_header){SORTED_TABLE_SIGNATURE, 0, 0};
    for (size_t at = 0, end; at + 3 * sizeof(uint32_t) <= bytes; at = end) {
        size_t width = number_at(section + at, 4) == UINT32_MAX ? 8 : 4;
        size_t id_at = at + 2 * width - 4;
        uint64_t length = number_at(section + id_at - width, width);
        if (length > bytes - id_at)
            break;
        end = id_at + length;
        if (length < width)
            continue;
        uint64_t id = number_at(section + id_at, width);
        bool is_common = id == UINT64_MAX >> (64 - 8 * width);
        memcpy(section + id_at, &(uint64_t){is_common ? 0 : id_at - id}, width);
        if (is_common)
            lower_version(section + id_at + width, length - width);
        if (is_common || length < width + 2 * sizeof(uint64_t))
            continue;
        /* The linker leaves the entries of the functions that it drops. */
        uint64_t code = number_at(section + id_at + width, sizeof code);
        if (code == 0 || code > INT32_MAX ||
            !segment_around(segments, segments->bias + code, PF_X).end)
            continue;
        memcpy(section + id_at + width, &(uint64_t){(uintptr_t)header + code}, sizeof code);
        table[header->entries++] =
            (struct table_entry){(int32_t)code, (int32_t)(section + at - (uint8_t *)header)};
    }
    sort_rows(table, header->entries, sizeof *table, by_code);
    return header;
}
