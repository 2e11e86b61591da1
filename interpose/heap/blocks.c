#include "interpose/heap/blocks.h"

#include "interpose/heap/side_table.h"
#include "stats/host/pages.h"

enum {
    /* The stretch of addresses whose entries fill one page. */
    STRETCH_BYTES = PAGE_BYTES / sizeof(stamp_entry) * GRANULE_BYTES,
    LEAF_BYTES = LEAF_ENTRIES * sizeof(stamp_entry),
    AT_ONCE = sizeof(uint64_t) / sizeof(stamp_entry),
};

static const stamp_entry *leaf_of(uintptr_t address)
{
    return side_table_entries((void *)(address - address % REGION_BYTES));
}

/* NULL if there cannot be a stamp in that stretch. */
static const stamp_entry *entries_at(struct page_map *map, const stamp_entry *leaf,
                                     uintptr_t address)
{
    const stamp_entry *entries = leaf + address % REGION_BYTES / GRANULE_BYTES;
    if (!map)
        return entries;
    uintptr_t leaf_end = (uintptr_t)leaf + LEAF_BYTES;
    page_map_state(map, (uintptr_t)leaf, leaf_end); /* one read serves the leaf, in any order */
    return page_map_state(map, (uintptr_t)entries, leaf_end) == PAGE_UNUSED ? NULL : entries;
}

static bool any_begins(const stamp_entry *entries)
{
    uint64_t several;
    memcpy(&several, entries, sizeof several);
    return several & UINT64_C(0x0001000100010001) * (TINY_MARK | WIDE_MARK);
}

void blocks_visit(struct page_map *map, uintptr_t start, uintptr_t end, block_visitor *visit,
                  void *context)
{
    for (uintptr_t stop; start < end; start = stop) {
        const stamp_entry *leaf = leaf_of(start);
        const stamp_entry *entries = leaf ? entries_at(map, leaf, start) : NULL;
        stop = lower(round_up(start + 1, leaf ? STRETCH_BYTES : REGION_BYTES), end);
        for (size_t at = 0; entries && at < (stop - start) / GRANULE_BYTES; at += AT_ONCE) {
            if (!any_begins(&entries[at]))
                continue;
            for (size_t i = at; i < at + AT_ONCE; i++)
                if (stamp_begins_at(&entries[i]))
                    visit(context, start + i * GRANULE_BYTES, stamp_read(&entries[i]));
        }
    }
}

void blocks_visit_last(struct page_map *map, uintptr_t start, uintptr_t end, block_visitor *visit,
                       void *context)
{
    for (uintptr_t from; start < end; end = from) {
        const stamp_entry *leaf = leaf_of(end - 1);
        from = higher(end - 1 - (end - 1) % (leaf ? STRETCH_BYTES : REGION_BYTES), start);
        const stamp_entry *entries = leaf ? entries_at(map, leaf, from) : NULL;
        for (size_t at = (end - from) / GRANULE_BYTES; entries && at > 0; at -= AT_ONCE) {
            if (!any_begins(&entries[at - AT_ONCE]))
                continue;
            for (size_t i = at; i-- > at - AT_ONCE;) {
                if (stamp_begins_at(&entries[i])) {
                    visit(context, from + i * GRANULE_BYTES, stamp_read(&entries[i]));
                    return;
                }
            }
        }
    }
}

void blocks_visit_all(block_visitor *visit, void *context)
{
    /* A map is too large for the program's stack. */
    struct page_map *map = pages_map(sizeof *map);
    if (map)
        page_map_open(map);
    for (const struct leaf *leaf = side_table_newest_leaf(); leaf; leaf = leaf->older)
        blocks_visit(map, leaf->start, leaf->start + REGION_BYTES, visit, context);
    if (map)
        page_map_close(map);
    pages_unmap(map, sizeof *map);
}
