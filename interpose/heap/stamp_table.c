#include "interpose/heap/stamp_table.h"

#include "interpose/heap/stamp_pool.h"
#include "stats/host/pages.h"

struct leaf *stamp_leaves[1 << (ADDRESS_BITS - REGION_BITS)];

static const struct leaf *newest_leaf;

/* A forked child finds it free. Whoever held it left nothing half made in view. */
WIPED_ON_FORK static struct lock table_lock;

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

static bool has_stamps(const struct page_entry *entry)
{
    stamp_word any = 0;
    for (size_t slot = entry_slots(entry); slot-- > 0;)
        any |= entry->array[slot];
    return any;
}

static void drop_entry(struct page_entry *entry)
{
    if (entry->reciprocal) {
        shared_write(&entry->reciprocal, 0);
        stamp_pool_give_back(entry->array);
    }
}

static void renew_page(uintptr_t address, size_t kind)
{
    struct leaf *leaf = leaf_at(address) ? leaf_at(address) : add_leaf(address);
    if (!leaf)
        return;
    size_t spacing = kind_spacing_bytes(kind);
    struct page_entry wanted = {.reciprocal = (uint32_t)(UINT32_MAX / spacing + 1),
                                .kind = (uint8_t)kind};
    if (kind >= PAGE_BY_32)
        wanted.halfway_bytes = (uint8_t)(spacing / 2);
    else
        wanted.lead_bytes = (uint16_t)((spacing - address % PAGE_BYTES % spacing) % spacing);
    struct page_entry *entry = page_entry(leaf, address);
    shared_write(&leaf->stretch_is_used[(entry - leaf->pages) / PAGES_IN_STRETCH], true);
    if (entry->reciprocal &&
        ((entry->kind == kind && entry->lead_bytes == wanted.lead_bytes) || has_stamps(entry)))
        return;
    drop_entry(entry);
    stamp_word *array = stamp_pool_take(entry_slots(&wanted) * sizeof *array);
    if (array) {
        shared_write(&entry->array, array);
        shared_write(&entry->shape, wanted.shape);
    }
}

struct stamp_place stamp_table_add_page(const void *block, size_t kind)
{
    struct stamp_place place;
    if ((uintptr_t)block >> ADDRESS_BITS)
        return (struct stamp_place){0};
    lock_take(&table_lock);
    renew_page((uintptr_t)block, kind);
    /* A page that an allocator library mixes against expectation keeps its kind, which may do. */
    bool has_room = stamp_find(block, &place) && !*place.word;
    lock_release(&table_lock);
    return has_room ? place : (struct stamp_place){0};
}

void stamp_table_drop_pages(struct range pages)
{
    lock_take(&table_lock);
    for (uintptr_t page = pages.start; page < pages.end; page += PAGE_BYTES) {
        struct leaf *leaf = leaf_at(page);
        size_t stretch = page / PAGE_BYTES % REGION_PAGES / PAGES_IN_STRETCH;
        if (!leaf || !leaf->stretch_is_used[stretch])
            page |= (PAGES_IN_STRETCH - 1) * PAGE_BYTES;
        else
            drop_entry(page_entry(leaf, page));
    }
    lock_release(&table_lock);
}
