#include "interpose/heap/blocks.h"

#include "interpose/heap/stamp_table.h"

enum { STRETCH_BYTES = PAGES_IN_STRETCH * PAGE_BYTES };

/* How many bytes around the address, aligned to their number, are known to hold no stamp; or 0. */
static size_t empty_bytes_at(uintptr_t address)
{
    const struct leaf *leaf = leaf_at(address);
    if (!leaf)
        return (size_t)1 << REGION_BITS;
    return shared_read(&leaf->stretch_is_used[(address - leaf->start) / STRETCH_BYTES])
               ? 0
               : STRETCH_BYTES;
}

/* Returns whether it has stopped at the last block. */
static bool visit_page(uintptr_t page, bool only_last, block_visitor *visit, void *context)
{
    const struct page_entry *entry = page_entry(leaf_at(page), page);
    if (!shared_read(&entry->reciprocal))
        return false;
    struct page_entry seen = *entry;
    if (!seen.array)
        return false;
    struct stamp_place place = {NULL, seen.kind, seen.halfway_bytes};
    size_t slots = entry_slots(&seen);
    for (size_t i = 0; i < slots; i++) {
        size_t slot = only_last ? slots - 1 - i : i;
        stamp_word word = seen.array[slot];
        if (!word)
            continue;
        uintptr_t address = page - seen.lead_bytes + slot * kind_spacing_bytes(seen.kind) +
                            (word & STAMP_HALFWAY ? seen.halfway_bytes : 0);
        /* The array may have gone to another page meanwhile. */
        if (address < page || shared_read(&entry->reciprocal) != seen.reciprocal ||
            entry->array != seen.array)
            return false;
        visit(context, address, stamp_read(word, place, address));
        if (only_last)
            return true;
    }
    return false;
}

void blocks_visit(uintptr_t start, uintptr_t end, block_visitor *visit, void *context)
{
    for (size_t empty; start < end; start = round_up(start + 1, empty ? empty : PAGE_BYTES))
        if (!(empty = empty_bytes_at(start)))
            visit_page(start, false, visit, context);
}

void blocks_visit_last(uintptr_t start, uintptr_t end, block_visitor *visit, void *context)
{
    for (size_t empty; start < end; end = (end - 1) & ~((empty ? empty : PAGE_BYTES) - 1))
        if (!(empty = empty_bytes_at(end - 1)) &&
            visit_page(end - PAGE_BYTES, true, visit, context))
            return;
}

void blocks_visit_all(block_visitor *visit, void *context)
{
    for (const struct leaf *leaf = stamp_table_newest_leaf(); leaf; leaf = leaf->older)
        if (leaf_at(leaf->start) == leaf)
            blocks_visit(leaf->start, leaf->start + ((size_t)1 << REGION_BITS), visit, context);
}
