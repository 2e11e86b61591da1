#include "interpose/heap/side_table.h"

#include "interpose/shim.h"
#include "stats/host/pages.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

#include <sys/sysinfo.h>

enum {
    LEAF_ENTRIES = (1 << REGION_SHIFT) / GRANULE_BYTES,
    ENTRIES_PER_PAGE = PAGE_BYTES / sizeof(stamp_entry),
    LEAF_PAGES = LEAF_ENTRIES / ENTRIES_PER_PAGE,
    MAX_PROBES = 1024,
};

struct leaf {
    stamp_entry entries[LEAF_ENTRIES + LONG_ENTRIES]; /* the region's last block runs over */
    uintptr_t start;
    struct leaf *older;
};

struct region_slot region_slots[REGION_SLOTS];

/* A slot is claimed here, by one swap, so no thread or forked child ever waits for another. */
static struct leaf *leaves[REGION_SLOTS];
static struct leaf *newest_leaf;

static struct leaf *claim_slot(size_t slot, uintptr_t start)
{
    struct leaf *leaf = pages_map(sizeof *leaf);
    struct leaf *winner = NULL;
    if (!leaf)
        return NULL;
    leaf->start = start;
    if (!__atomic_compare_exchange_n(&leaves[slot], &winner, leaf, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        pages_unmap(leaf, sizeof *leaf);
        return winner;
    }
    leaf->older = shared_read(&newest_leaf);
    while (!__atomic_compare_exchange_n(&newest_leaf, &leaf->older, leaf, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    region_slots[slot].base =
        (uintptr_t)leaf->entries - start / GRANULE_BYTES * sizeof(stamp_entry);
    shared_write(&region_slots[slot].tag, region_tag(start));
    return leaf;
}

stamp_entry *side_table_search(const void *block, bool create)
{
    uintptr_t region = (uintptr_t)block >> REGION_SHIFT;
    uintptr_t start = region << REGION_SHIFT;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        /* Regions come in runs, so a displaced one jumps far instead of taking its neighbour's
         * home. */
        size_t slot = (region + probe * 40503) % REGION_SLOTS;
        struct leaf *leaf = shared_read(&leaves[slot]);
        if (!leaf && !(create && (leaf = claim_slot(slot, start))))
            return NULL;
        if (leaf->start == start)
            return &leaf->entries[((uintptr_t)block - start) / GRANULE_BYTES];
    }
    return NULL;
}

/* Reading a page that was never written costs a fault. Unless something is swapped out, those are
 * just the pages that are not resident. */
static void find_written_pages(const struct leaf *leaf, unsigned char written[LEAF_PAGES])
{
    struct sysinfo system = {0};
    if (shim.sandboxed || SYS(sysinfo, &system) < 0 || system.freeswap != system.totalswap ||
        SYS(mincore, leaf, (size_t)LEAF_PAGES * PAGE_BYTES, written) < 0)
        memset(written, 1, LEAF_PAGES);
}

void side_table_visit(void (*visit)(void *context, uintptr_t address, struct stamp stamp),
                      void *context)
{
    enum { AT_ONCE = sizeof(uint64_t) / sizeof(stamp_entry) };
    const uint64_t marks = UINT64_C(0x0001000100010001) * (TINY_MARK | WIDE_MARK);
    for (const struct leaf *leaf = shared_read(&newest_leaf); leaf; leaf = leaf->older) {
        unsigned char written[LEAF_PAGES] = {0};
        find_written_pages(leaf, written);
        for (size_t page = 0; page < LEAF_PAGES; page++) {
            for (size_t at = page * ENTRIES_PER_PAGE;
                 (written[page] & 1) && at < (page + 1) * ENTRIES_PER_PAGE; at += AT_ONCE) {
                uint64_t several;
                memcpy(&several, &leaf->entries[at], sizeof several);
                for (size_t i = at; (several & marks) && i < at + AT_ONCE; i++) {
                    if (stamp_begins_at(&leaf->entries[i]))
                        visit(context, leaf->start + i * GRANULE_BYTES,
                              stamp_read(&leaf->entries[i]));
                }
            }
        }
    }
}
