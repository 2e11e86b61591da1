#include "interpose/heap/side_table.h"

#include "interpose/shim.h"
#include "interpose/space/pages.h"
#include "stats/host/pages.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

enum { ENTRIES_PER_PAGE = PAGE_BYTES / sizeof(stamp_entry), MAX_PROBES = 1024 };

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

static void visit_page(const struct leaf *leaf, size_t first, stamp_visitor *visit, void *context)
{
    enum { AT_ONCE = sizeof(uint64_t) / sizeof(stamp_entry) };
    const uint64_t marks = UINT64_C(0x0001000100010001) * (TINY_MARK | WIDE_MARK);
    for (size_t at = first; at < first + ENTRIES_PER_PAGE; at += AT_ONCE) {
        uint64_t several;
        memcpy(&several, &leaf->entries[at], sizeof several);
        for (size_t i = at; (several & marks) && i < at + AT_ONCE; i++) {
            if (stamp_begins_at(&leaf->entries[i]))
                visit(context, leaf->start + i * GRANULE_BYTES, stamp_read(&leaf->entries[i]));
        }
    }
}

void side_table_visit(stamp_visitor *visit, void *context)
{
    /* Reading a page that was never written costs a fault, so the kernel is asked which
     * those are. */
    struct page_map *map = shim.sandboxed ? NULL : pages_map(sizeof *map);
    if (map)
        page_map_open(map);
    for (const struct leaf *leaf = shared_read(&newest_leaf); leaf; leaf = leaf->older) {
        uintptr_t end = (uintptr_t)&leaf->entries[LEAF_ENTRIES];
        for (size_t first = 0; first < LEAF_ENTRIES; first += ENTRIES_PER_PAGE) {
            if (!map || page_map_state(map, (uintptr_t)&leaf->entries[first], end) != PAGE_UNUSED)
                visit_page(leaf, first, visit, context);
        }
    }
    if (map)
        page_map_close(map);
    pages_unmap(map, sizeof *map);
}
