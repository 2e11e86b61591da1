/* The table changes while it is read, and is the process's to damage, so nothing in it is trusted.
 */
#include "report/input/outside_pinners.h"

#include "stats/host/clock.h"
#include "stats/record/stamp_layout.h"
#include "stats/resident/pinners.h"
#include "stats/sort.h"

#include <string.h>

enum { MOST_LEAVES = 1 << 18, CACHED_PAGES = 256, MOST_SECONDS = 10 };

#define MOST_BLOCK_BYTES (UINT64_C(1) << 47)
#define LEAF_MEMBER(found, member) ((found)->address + offsetof(struct leaf, member))

struct found_leaf {
    uintptr_t start; /* first, for by_address */
    uintptr_t address;
    uint8_t stretch_is_used[REGION_PAGES / PAGES_IN_STRETCH];
};

struct reader {
    struct gauge *gauge;
    struct pinners *pinners;
    LIST(struct found_leaf) leaves;
    /* Neighbouring pages of the heap mostly have their stamps in the same few pages. */
    struct cached_page {
        uintptr_t address;
        char bytes[PAGE_BYTES];
    } cache[CACHED_PAGES];
};

static bool peek(struct reader *reader, void *copy, uintptr_t address, size_t bytes)
{
    uintptr_t page = page_of(address);
    struct cached_page *cached = &reader->cache[page / PAGE_BYTES % CACHED_PAGES];
    if (!page || address - page + bytes > PAGE_BYTES)
        return reader->gauge->peek(reader->gauge->context, copy, address, bytes);
    if (cached->address != page) {
        bool is_read = reader->gauge->peek(reader->gauge->context, cached->bytes, page, PAGE_BYTES);
        cached->address = is_read ? page : 0;
        if (!is_read)
            return false;
    }
    memcpy(copy, cached->bytes + (address - page), bytes);
    return true;
}

static bool list_leaves(struct reader *reader, uintptr_t link, struct scratch *scratch)
{
    if (!LIST_RESERVE(reader->leaves, scratch, MOST_LEAVES))
        return false;
    for (struct found_leaf leaf; peek(reader, &leaf.address, link, sizeof link);
         link = LEAF_MEMBER(&leaf, older)) {
        if (!leaf.address) {
            LIST_SORT(reader->leaves, by_address);
            return true;
        }
        if (reader->leaves.count == MOST_LEAVES ||
            !peek(reader, &leaf.start, LEAF_MEMBER(&leaf, region), sizeof leaf.start) ||
            !peek(reader, leaf.stretch_is_used, LEAF_MEMBER(&leaf, stretch_is_used),
                  sizeof leaf.stretch_is_used))
            break;
        leaf.start <<= REGION_BITS;
        reader->leaves.rows[reader->leaves.count++] = leaf;
    }
    return false;
}

static void search_page(struct reader *reader, const struct found_leaf *leaf,
                        const struct mapping *mapping, uintptr_t page)
{
    struct page_entry entry;
    stamp_word words[PAGE_BYTES / GRANULE_BYTES + 1];
    size_t index = page / PAGE_BYTES % REGION_PAGES;
    if (!peek(reader, &entry, LEAF_MEMBER(leaf, pages) + index * sizeof entry, sizeof entry) ||
        !entry.reciprocal || entry.kind >= PAGE_KINDS ||
        entry.lead_bytes >= kind_spacing_bytes(entry.kind) ||
        !peek(reader, words, (uintptr_t)entry.array, entry_slots(&entry) * sizeof *words))
        return;
    struct stamp_place place = {NULL, entry.kind, entry.halfway_bytes};
    for (size_t slot = 0, slots = entry_slots(&entry); slot < slots; slot++) {
        stamp_word word = words[slot];
        uintptr_t address = word ? slot_address(page, &entry, slot, word) : 0;
        if (page_of(address) != page)
            continue;
        struct stamp stamp = {word & size_mask_of(place), stamp_origin(word), false};
        if (!holds_its_size(word, place) &&
            !peek(reader, &stamp.size,
                  LEAF_MEMBER(leaf, sizes) + size_index_of(address) * sizeof(uint64_t),
                  sizeof stamp.size))
            continue;
        if (stamp.size < MOST_BLOCK_BYTES)
            pinners_add(reader->pinners, mapping, address, stamp,
                        kind_class_bytes(entry.kind, stamp.size));
    }
}

/* Returns false if time ran out. */
static bool search_overlap(struct reader *reader, const struct found_leaf *leaf,
                           const struct mapping *mapping, int64_t deadline_ns)
{
    uintptr_t end = lower(mapping->end, leaf->start + ((size_t)1 << REGION_BITS));
    for (uintptr_t page = higher(mapping->start, leaf->start); page < end; page += PAGE_BYTES)
        if (leaf->stretch_is_used[(page - leaf->start) / STRETCH_BYTES])
            search_page(reader, leaf, mapping, page);
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < deadline_ns;
}

void outside_find_pinners(struct gauge *gauge, struct recovered *found, int64_t heap_bytes)
{
    AUTO_RELEASED struct scratch tables = {0};
    struct reader *reader = scratch_take(&tables, 1, sizeof *reader);
    if (!reader || !gauge->peek || found->origin_sites.origins == 0)
        return;
    reader->gauge = gauge;
    reader->pinners = pinners_begin(gauge->pages, found, &tables);
    if (!reader->pinners || !list_leaves(reader, found->landmarks.stamps, &tables))
        return;
    int64_t deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MOST_SECONDS * SECOND_NS;
    const struct found_leaf *first = reader->leaves.rows;
    const struct found_leaf *end = first + reader->leaves.count;
    bool whole = true;
    FOR_EACH (mapping, gauge->mappings) {
        while (first < end && first->start >> REGION_BITS < mapping->start >> REGION_BITS)
            first++;
        for (const struct found_leaf *leaf = first;
             whole && mapping->rss_bytes > 0 && leaf < end && leaf->start < mapping->end; leaf++)
            whole = search_overlap(reader, leaf, mapping, deadline_ns);
    }
    found->process.pinning =
        (struct pinning){true, !whole, pinners_finish(reader->pinners, heap_bytes)};
}
