/* Which running thread each origin belongs to.
 *
 * An entry leads from an origin to its own thread's account, and tells which thread that is without
 * a look at the account, whose cache line that thread is using. It is the account's address plus
 * the arena's owner_tag, or 0 if the origin has no running thread. Writers hold the record's lock.
 */
#pragma once

#include "stats/record/record.h"

enum { OWNER_SHIFT = 48, OWNERS_BITS_MASK = 63 };

/* A tag is rotated into the bits that no account's address has: the top 16, and the lowest. */
#define OWNER_TAG_BITS (UINT64_MAX << OWNER_SHIFT | 1)
_Static_assert(MAX_ARENAS + 1 < 1 << 17, "a tag must fit");

static inline uintptr_t owner_tag(uint32_t arena)
{
    return (uintptr_t)(arena + 1) << OWNER_SHIFT | (arena + 1) >> (64 - OWNER_SHIFT);
}

/* The entries, by an origin plus the record's first_owner. Those that are outgrown read as 0, and
 * the threads are notified. */
struct owners {
    uintptr_t *entries;
    size_t count;
};

static inline struct owners owners_now(const struct record *record)
{
    uintptr_t table = shared_read(&record->owners);
    return (struct owners){(uintptr_t *)(table & ~(uintptr_t)OWNERS_BITS_MASK),
                           table ? (size_t)1 << (table & OWNERS_BITS_MASK) : 0};
}

static inline uintptr_t owners_entry(const struct record *record, uint32_t origin)
{
    for (;;) {
        const uintptr_t *entries = owners_now(record).entries;
        uintptr_t entry = shared_read(&entries[record->first_owner + origin]);
        if (likely(entry) || entries == owners_now(record).entries)
            return entry;
    }
}

static inline void owners_set(struct record *record, uint32_t origin, uintptr_t entry)
{
    shared_write(&owners_now(record).entries[record->first_owner + origin], entry);
}

/* Gives the arena, or NO_ROW. */
static inline uint32_t owner_of(const struct record *record, uint32_t origin)
{
    uintptr_t tag = owners_entry(record, origin) & OWNER_TAG_BITS;
    return (uint32_t)(tag >> OWNER_SHIFT | tag << (64 - OWNER_SHIFT)) - 1;
}

/* False without memory. */
bool owners_make_room(struct record *record, uint32_t origin);
