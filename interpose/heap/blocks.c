#include "interpose/heap/blocks.h"

#include "interpose/heap/stamp_table.h"

/* How many bytes around the address, aligned to their number, are known to hold no stamp; or 0. */
static size_t empty_bytes_at(uintptr_t address)
{
    const struct leaf *leaf = leaf_at(address);
    if (!leaf)
        return (size_t)1 << REGION_BITS;
    return shared_read(&leaf->stretch_is_used[(address - leaf_start(leaf)) / STRETCH_BYTES])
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
        uintptr_t address = slot_address(page, &seen, slot, word);
        order_loads();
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

/* A copy of the page's entry, with no array if that is not in use. */
static struct page_entry entry_seen_at(uintptr_t address)
{
    struct leaf *leaf = leaf_at(address);
    struct page_entry seen = {.shape = leaf ? shared_read(&page_entry(leaf, address)->shape) : 0};
    seen.array = seen.reciprocal ? shared_read(&page_entry(leaf, address)->array) : NULL;
    return seen;
}

/* Returns the end of the slab that starts there if all its blocks are live, and else its start. */
static uintptr_t end_of_packed_slab(uintptr_t start, size_t slab_page_bytes)
{
    struct page_entry first = entry_seen_at(start);
    if (!first.array || first.kind >= SMALL_CLASSES || first.lead_bytes ||
        (start & (slab_page_bytes - 1)))
        return start;
    uintptr_t end = start + slab_bytes_of(kind_spacing_bytes(first.kind), slab_page_bytes);
    for (uintptr_t page = start; page < end; page += PAGE_BYTES) {
        struct page_entry seen = entry_seen_at(page);
        if (!seen.array || seen.kind != first.kind)
            return start;
        for (size_t slot = seen.lead_bytes > 0, slots = entry_slots(&seen); slot < slots; slot++)
            if (!seen.array[slot])
                return start;
    }
    return end;
}

uintptr_t blocks_visit_unless_packed(uintptr_t start, uintptr_t end, size_t slab_page_bytes,
                                     block_visitor *visit, void *context)
{
    while (start < end) {
        size_t empty = empty_bytes_at(start);
        uintptr_t next = empty ? lower(round_up(start + 1, empty), end)
                               : end_of_packed_slab(start, slab_page_bytes);
        if (next == start)
            visit_page(start, false, visit, context);
        start = higher(next, start + PAGE_BYTES);
    }
    return start;
}

size_t blocks_class_bytes(uintptr_t address, size_t size)
{
    struct page_entry seen = entry_seen_at(address);
    return seen.array ? kind_class_bytes(seen.kind, size) : 0;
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
        if (leaf_at(leaf_start(leaf)) == leaf)
            blocks_visit(leaf_start(leaf), leaf_start(leaf) + ((size_t)1 << REGION_BITS), visit,
                         context);
}
