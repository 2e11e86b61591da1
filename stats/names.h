/* The names of threads, phases, tags and tasks, each stored once.
 *
 * A name is cut to NAME_BYTES - 1 bytes. Past MAX_NAMES in a table, new ones give OTHER_ROW.
 */
#pragma once

#include "stats/record.h"

/* Takes the lock only for a new name. */
uint32_t name_intern(struct record *record, enum table_id table, const char *name);

uint32_t name_intern_locked(struct record *record, enum table_id table, const char *name);

static inline const char *name_at(const struct record *record, enum table_id table, uint32_t row)
{
    return table_row(record, table, row);
}

/* Copies into a field of `capacity` bytes, cutting between characters. NULL reads as "". */
void name_copy(char *field, size_t capacity, const char *name);
