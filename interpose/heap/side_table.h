/* The side table: where the stamp of the block at any address is kept.
 *
 * Each 16 MiB region that holds blocks has a sparse leaf, found through a hash table whose home
 * slot is nearly always the one. Nothing here takes a lock.
 */
#pragma once

#include "interpose/heap/stamp.h"
#include "stats/host/shared.h"

#pragma GCC visibility push(hidden)

enum { REGION_SHIFT = 24, REGION_SLOTS = 1 << 16 };

struct region_slots {
    uintptr_t tags[REGION_SLOTS];  /* 0 until the base is set */
    uintptr_t bases[REGION_SLOTS]; /* where the entry for address 0 would be */
};

extern struct region_slots region_slots;

/* The tag keeps the lowest bits, so that a misaligned pointer matches no slot. */
static inline uintptr_t region_tag(uintptr_t address)
{
    return address | (((uintptr_t)1 << REGION_SHIFT) - GRANULE_BYTES);
}

/* Looks in the home slot only. */
static inline bool side_table_find_quickly(const void *block, stamp_entry **entries)
{
    uintptr_t address = (uintptr_t)block;
    size_t slot = (address >> REGION_SHIFT) % REGION_SLOTS;
    if (unlikely(shared_read(&region_slots.tags[slot]) != region_tag(address)))
        return false;
    *entries =
        (stamp_entry *)(region_slots.bases[slot] + address / (GRANULE_BYTES / sizeof(stamp_entry)));
    return true;
}

stamp_entry *side_table_search(const void *block, bool create);

/* NULL if the region has no leaf, and none is to be or can be made. */
static inline stamp_entry *side_table_find(const void *block, bool create)
{
    stamp_entry *entries;
    return side_table_find_quickly(block, &entries) ? entries : side_table_search(block, create);
}

typedef void stamp_visitor(void *context, uintptr_t address, struct stamp stamp);

/* Visits every stamp: by address within a region, and the regions in no order. Other threads must
 * be still. `address` is the block's, rounded down to 16. */
void side_table_visit(stamp_visitor *visit, void *context);

#pragma GCC visibility pop
