/* The names of threads, phases, tags and tasks, each stored once.
 *
 * A name is cut to NAME_BYTES - 1 bytes. Past MAX_NAMES in a table, new ones give OTHER_ROW.
 */
#pragma once

#include "stats/hash.h"
#include "stats/record/record.h"

#include <string.h>

/* Takes the lock only for a new name. */
uint32_t name_intern(struct record *record, enum table_id table, const char *name);

uint32_t name_intern_locked(struct record *record, enum table_id table, const char *name);

static inline const char *name_at(const struct record *record, enum table_id table, uint32_t row)
{
    return table_row(record, table, row);
}

enum { MEMO_BITS = 6 };

/* A thread's last names in one table, by the caller's pointer: most are literals. Starts zeroed. */
struct name_memo {
    struct memo_slot {
        const char *stored;
        uint32_t row;
    } slots[1 << MEMO_BITS];
};

/* name_intern for one comparison: of the text, since a buffer may hold another name by now. */
static inline uint32_t name_recall(struct name_memo *memo, struct record *record,
                                   enum table_id table, const char *name)
{
    struct memo_slot *slot = &memo->slots[hash_bits((uintptr_t)name, MEMO_BITS)];
    if (unlikely(!slot->stored || strcmp(slot->stored, name) != 0)) {
        slot->row = name_intern(record, table, name);
        slot->stored = name_at(record, table, slot->row);
    }
    return slot->row;
}

/* Copies into a field of `capacity` bytes, cutting between characters. NULL reads as "". */
void name_copy(char *field, size_t capacity, const char *name);
