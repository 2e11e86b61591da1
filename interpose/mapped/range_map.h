/* Stretches of the address space that do not overlap, in order: a skip list. Most calls need no
 * search, since they come next to the one before, or where a range starts.
 *
 * One thread at a time. Every store leaves the lowest list whole, so a forked child can go on with
 * it whatever another thread was doing. Zeroed but for `on_change`, a map is empty.
 */
#pragma once

#include "interpose/platform/range.h"
#include "stats/count/mapped.h"
#include "stats/host/scratch.h"

/* Whole pages, unless it is part of the break. */
struct mapped_range {
    struct range span;
    uint64_t birth;    /* the number of the call that mapped it; 0 for the break */
    uint32_t site;     /* of an anonymous range: its row among the mapped sites, or NO_ROW */
    uint8_t kind;      /* enum mapped_kind */
    bool stays_behind; /* a forked child does not get it */
};

enum { RANGE_LEVELS = 12 };

struct range_map {
    /* Hears how many bytes and ranges of this range's site and kind have come or gone. */
    void (*on_change)(const struct mapped_range *range, struct amount change);
    struct range_node *first[RANGE_LEVELS];
    struct range_node *before;              /* where the latest search ended; NULL: the start */
    struct range_node *spare[RANGE_LEVELS]; /* by height, less one */
    struct range_node **index; /* by a hash of their starts; one may displace another */
    unsigned index_bits;
    uint64_t random;
    int64_t nodes_made;
    struct scratch memory;
};

/* The lowest range that ends above the address, or NULL. Both results are good until a change. */
const struct mapped_range *range_map_find(struct range_map *map, uintptr_t address);
const struct mapped_range *range_map_after(const struct mapped_range *range);

/* Any thread may call this, to have the cache ready for a range that starts there. */
void range_map_expect(const struct range_map *map, uintptr_t start);

/* Without memory these two return false, and the map may have lost more than was asked. A range is
 * joined to neighbours that differ only in their spans. */
bool range_map_clear(struct range_map *map, struct range span);
bool range_map_put(struct range_map *map, struct mapped_range range);

/* For a reader in another process. */
struct range_list range_map_as_list(const struct range_map *map);

/* In a forked child: drops what stayed behind, gives each anonymous range the site that `site`
 * returns, and announces them all. */
void range_map_inherit(struct range_map *map, uint32_t (*site)(void));
