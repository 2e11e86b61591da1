#include "interpose/heap/stamp_table.h"

#include "interpose/heap/stamp_pool.h"
#include "stats/host/pages.h"

struct leaf *stamp_leaves[1 << (ADDRESS_BITS - REGION_BITS)];
struct page_kind page_kinds_by_code[1 + PAGE_KINDS];

static const struct leaf *newest_leaf;

/* A forked child finds it free. Whoever held it left nothing half made in view. */
WIPED_ON_FORK static struct lock table_lock;

void stamp_table_boot(bool with_births)
{
    for (size_t index = 0; index < PAGE_KINDS; index++) {
        struct page_kind *kind = &page_kinds_by_code[1 + index];
        if (index < SMALL_CLASSES)
            *kind = (struct page_kind){.spacing_bytes = small_class_bytes[index],
                                       .top_bytes = (int16_t)small_class_bytes[index],
                                       .size_class = (uint8_t)index};
        else if (index == PAGE_OF_LARGE)
            *kind = (struct page_kind){.spacing_bytes = PAGE_BYTES, .top_bytes = -1};
        else
            *kind = (struct page_kind){.spacing_bytes = index == PAGE_BY_32 ? 32 : 16,
                                       .halfway_bytes = index == PAGE_BY_32 ? 16 : 8,
                                       .top_bytes = SIZE_APART - 1};
        kind->reciprocal = UINT32_MAX / kind->spacing_bytes + 1;
        kind->remainder_limit = kind->halfway_bytes ? UINT32_MAX : kind->reciprocal;
        kind->slot_bytes = sizeof(stamp_word) + (with_births ? sizeof(int64_t) : 0);
    }
}

const struct leaf *stamp_table_newest_leaf(void)
{
    return shared_read(&newest_leaf);
}

static struct leaf *add_leaf(uintptr_t address)
{
    struct leaf *leaf = pages_map(sizeof *leaf);
    if (leaf) {
        leaf->start = address >> REGION_BITS << REGION_BITS;
        leaf->older = newest_leaf;
        shared_write(&newest_leaf, leaf);
        shared_write(&stamp_leaves[address >> REGION_BITS], leaf);
    }
    return leaf;
}

static bool has_stamps(uint64_t entry)
{
    stamp_word any = 0;
    for (size_t slot = entry_slots(entry); slot-- > 0;)
        any |= *entry_slot(entry, slot);
    return any;
}

static void replace_entry(uint64_t *entry, uint64_t replacement)
{
    uint64_t old = *entry;
    shared_write(entry, replacement);
    if (old)
        stamp_pool_give_back(entry_slot(old, 0));
}

static void renew_page(uintptr_t address, size_t kind)
{
    struct leaf *leaf = leaf_at(address) ? leaf_at(address) : add_leaf(address);
    if (!leaf)
        return;
    size_t spacing = page_kind_of(kind)->spacing_bytes;
    size_t lead = page_kind_of(kind)->halfway_bytes
                      ? 0
                      : (spacing - address % PAGE_BYTES % spacing) % spacing;
    uint64_t shape = lead / GRANULE_BYTES << 8 | (1 + kind);
    uint64_t *entry = page_entry(leaf, address);
    if (*entry && ((uint16_t)*entry == shape || has_stamps(*entry)))
        return;
    void *array = stamp_pool_take(entry_slots(shape) * page_kind_of(kind)->slot_bytes);
    shared_write(&leaf->stretch_is_used[(entry - leaf->pages) / PAGES_IN_STRETCH], true);
    replace_entry(entry, array ? (uintptr_t)array << 16 | shape : 0);
}

struct stamp_place stamp_table_add_page(const void *block, size_t kind)
{
    struct stamp_place place;
    if ((uintptr_t)block >> ADDRESS_BITS)
        return (struct stamp_place){0};
    lock_take(&table_lock);
    renew_page((uintptr_t)block, kind);
    lock_release(&table_lock);
    /* A page that an allocator library mixes against expectation keeps its kind, which may do. */
    return stamp_find(block, &place) && !*place.word ? place : (struct stamp_place){0};
}

void stamp_table_drop_pages(struct range pages)
{
    lock_take(&table_lock);
    for (uintptr_t page = pages.start; page < pages.end; page += PAGE_BYTES) {
        struct leaf *leaf = leaf_at(page);
        size_t stretch = page / PAGE_BYTES % REGION_PAGES / PAGES_IN_STRETCH;
        if (!leaf || !leaf->stretch_is_used[stretch])
            page |= (PAGES_IN_STRETCH - 1) * PAGE_BYTES;
        else if (*page_entry(leaf, page))
            replace_entry(page_entry(leaf, page), 0);
    }
    lock_release(&table_lock);
}
