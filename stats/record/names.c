#include "stats/record/names.h"

#include "stats/record/row_index.h"

enum { LONGEST_CHARACTER_BYTES = 4 };

static size_t length_within(const char *name, size_t capacity)
{
    size_t length = strnlen(name, capacity);
    if (length < capacity)
        return length;
    length = capacity - 1;
    while (length > capacity - LONGEST_CHARACTER_BYTES && (name[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void name_copy(char *field, size_t capacity, const char *name)
{
    size_t length = name ? length_within(name, capacity) : 0;
    field[length] = '\0';
    if (name)
        memcpy(field, name, length);
}

/* Returns the slot that holds the name, or the empty one where it belongs. `*row` is NO_ROW
 * then. */
static uint16_t *find(struct record *record, enum table_id table, const char *name, uint32_t *row)
{
    size_t length = length_within(name, NAME_BYTES);
    uint64_t key = hash_text(name, length);
    for (uint32_t attempt = 0;; attempt++) {
        uint16_t *slot = index_probe(INDEX_OVER(record->name_slots[table]), key, attempt);
        *row = shared_read(slot) - 1U;
        if (*row == NO_ROW)
            return slot;
        const char *stored = name_at(record, table, *row);
        if (stored[length] == '\0' && memcmp(stored, name, length) == 0)
            return slot;
    }
}

/* A reader's copy has rows that were never indexed here, so the index catches up with the table. */
static void index_new_rows(struct record *record, enum table_id table)
{
    for (uint32_t *next = &record->indexed_names[table]; *next < table_rows(record, table);
         ++*next) {
        uint32_t known;
        uint16_t *slot = find(record, table, name_at(record, table, *next), &known);
        if (known == NO_ROW)
            shared_write(slot, (uint16_t)(*next + 1));
    }
}

uint32_t name_intern_locked(struct record *record, enum table_id table, const char *name)
{
    uint32_t row;
    index_new_rows(record, table);
    find(record, table, name, &row);
    if (row != NO_ROW)
        return row;
    row = table_append(record, table);
    if (row == NO_ROW) {
        record_note(record, SHORTFALL_NAMES_SPILLED);
        return OTHER_ROW;
    }
    name_copy(table_row(record, table, row), NAME_BYTES, name);
    index_new_rows(record, table);
    return row;
}

uint32_t name_intern(struct record *record, enum table_id table, const char *name)
{
    uint32_t row;
    find(record, table, name, &row);
    if (row != NO_ROW)
        return row;
    record_lock(record);
    row = name_intern_locked(record, table, name);
    record_unlock(record);
    return row;
}
