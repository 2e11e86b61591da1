/* The side table: where the stamp of the block at any address is kept, and its page's size class.
 *
 * Each 16 MiB region that holds blocks has a sparse leaf, found through a hash table whose home
 * slot is nearly always the one. Nothing here takes a lock.
 */
#pragma once

#include "interpose/heap/stamp.h"
#include "interpose/platform/linkage.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

enum {
    REGION_SHIFT = 24,
    REGION_BYTES = 1 << REGION_SHIFT,
    REGION_SLOTS = 1 << 16,
    LEAF_ENTRIES = REGION_BYTES / GRANULE_BYTES,
};

struct leaf {
    stamp_entry entries[LEAF_ENTRIES + LONG_ENTRIES]; /* the region's last block runs over */
    uintptr_t start;
    struct leaf *older;
    /* jemalloc gives each page to one size class. A stamp tells the class too, but is seldom in the
     * processor's cache, and the program would wait for every store whose address came from it. */
    uint8_t page_classes[REGION_BYTES / PAGE_BYTES];
};

struct region_slot {
    uintptr_t tag;     /* 0 until `leaf` is set */
    struct leaf *leaf; /* claimed by one swap, so no thread or forked child waits for another */
};

INTERNAL extern struct region_slot region_slots[REGION_SLOTS];

/* What the table holds of one block. */
struct table_place {
    stamp_entry *entries;
    uint8_t *page_class; /* means something only for a regular block of jemalloc's */
};

/* The tag keeps the lowest bits, so that a misaligned pointer matches no slot. */
static inline uintptr_t region_tag(uintptr_t address)
{
    return address | (REGION_BYTES - GRANULE_BYTES);
}

static inline struct table_place place_in(struct leaf *leaf, const void *block)
{
    size_t offset = (uintptr_t)block % REGION_BYTES;
    return (struct table_place){&leaf->entries[offset / GRANULE_BYTES],
                                &leaf->page_classes[offset / PAGE_BYTES]};
}

/* Looks in the home slot only. */
static inline bool side_table_find_quickly(const void *block, struct table_place *place)
{
    uintptr_t address = (uintptr_t)block;
    const struct region_slot *slot = &region_slots[(address >> REGION_SHIFT) % REGION_SLOTS];
    if (unlikely(shared_read(&slot->tag) != region_tag(address)))
        return false;
    *place = place_in(slot->leaf, block);
    return true;
}

/* For every regular block that comes from jemalloc, before it is stamped. It writes only a change,
 * since other threads read the line. */
static inline void place_note_class(struct table_place place, size_t size_class)
{
    if (unlikely(shared_read(place.page_class) != size_class))
        shared_write(place.page_class, (uint8_t)size_class);
}

struct table_place side_table_search(const void *block, bool create);

/* The entries are NULL if the region has no leaf, and none is to be or can be made. */
static inline struct table_place side_table_find(const void *block, bool create)
{
    struct table_place place;
    return side_table_find_quickly(block, &place) ? place : side_table_search(block, create);
}

/* NULL if the region has no leaf. */
static inline stamp_entry *side_table_entries(const void *block)
{
    return side_table_find(block, false).entries;
}

/* The others follow through `older`. */
const struct leaf *side_table_newest_leaf(void);
