#include "interpose/heap/side_table.h"

#include "stats/host/pages.h"

enum { MAX_PROBES = 1024 };

struct region_slot region_slots[REGION_SLOTS];

static struct leaf *newest_leaf;

static struct leaf *claim_slot(size_t slot, uintptr_t start)
{
    struct leaf *leaf = pages_map(sizeof *leaf);
    struct leaf *winner = NULL;
    if (!leaf)
        return NULL;
    leaf->start = start;
    if (!__atomic_compare_exchange_n(&region_slots[slot].leaf, &winner, leaf, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        pages_unmap(leaf, sizeof *leaf);
        return winner;
    }
    leaf->older = shared_read(&newest_leaf);
    while (!__atomic_compare_exchange_n(&newest_leaf, &leaf->older, leaf, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    shared_write(&region_slots[slot].tag, region_tag(start));
    return leaf;
}

struct table_place side_table_search(const void *block, bool create)
{
    uintptr_t region = (uintptr_t)block >> REGION_SHIFT;
    uintptr_t start = region << REGION_SHIFT;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        /* Regions come in runs, so a displaced one jumps far instead of taking its neighbour's
         * home. */
        size_t slot = (region + probe * 40503) % REGION_SLOTS;
        struct leaf *leaf = shared_read(&region_slots[slot].leaf);
        if (!leaf && !(create && (leaf = claim_slot(slot, start))))
            break;
        if (leaf->start == start)
            return place_in(leaf, block);
    }
    return (struct table_place){0};
}

const struct leaf *side_table_newest_leaf(void)
{
    return shared_read(&newest_leaf);
}
