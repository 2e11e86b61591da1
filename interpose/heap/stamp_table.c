#include "interpose/heap/stamp_table.h"

#include "interpose/heap/stamp_pool.h"
#include "stats/host/pages.h"
#include "stats/strings.h"

/* What glibc may have taken beyond a block. It hands that out even when nothing more can be mapped,
 * so its leaf is made beforehand. */
enum { ALLOCATOR_SLACK_BYTES = 256 * KIB };

struct leaf *stamp_leaves[LEAF_BUCKETS];
WIPED_ON_FORK bool stamps_are_being_swept;

static const struct leaf *newest_leaf;

/* A forked child finds it free. Whoever held it left nothing half made in view. */
WIPED_ON_FORK static struct lock table_lock;

uintptr_t stamp_table_address(void)
{
    return (uintptr_t)&newest_leaf;
}

const struct leaf *stamp_table_newest_leaf(void)
{
    return shared_read(&newest_leaf);
}

static struct leaf *add_leaf(uintptr_t address)
{
    struct leaf *leaf = pages_map(sizeof *leaf);
    if (leaf) {
        leaf->region = address >> REGION_BITS;
        struct leaf **bucket = &stamp_leaves[leaf->region % LEAF_BUCKETS];
        leaf->next_in_bucket = *bucket;
        leaf->older = newest_leaf;
        shared_write(&newest_leaf, leaf);
        shared_write(bucket, leaf);
    }
    return leaf;
}

static bool has_stamps(const struct page_entry *entry)
{
    return !is_all_zero(entry->array, entry_slots(entry) * sizeof *entry->array);
}

static void drop_entry(struct page_entry *entry)
{
    if (entry->reciprocal) {
        shared_write(&entry->reciprocal, 0);
        order_stores();
        stamp_pool_give_back(entry->array);
    }
}

static void renew_page(uintptr_t address, size_t kind)
{
    struct leaf *leaf = leaf_at(address) ? leaf_at(address) : add_leaf(address);
    if (!leaf)
        return;
    if (!leaf_at(address + ALLOCATOR_SLACK_BYTES))
        add_leaf(address + ALLOCATOR_SLACK_BYTES);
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

static struct stamp_place add_page(const void *block, size_t kind, stamp_word word)
{
    struct stamp_place place;
    lock_take(&table_lock);
    renew_page((uintptr_t)block, kind);
    /* A page that an allocator library mixes against expectation keeps its kind, which may do. */
    bool has_room = stamp_find(block, &place) && !*place.word;
    if (has_room)
        *place.word = word;
    lock_release(&table_lock);
    return has_room ? place : (struct stamp_place){0};
}

struct stamp_place stamp_table_add_page(const void *block, size_t kind)
{
    return add_page(block, kind, NO_STAMP);
}

struct stamp_place stamp_table_reserve(const void *block, size_t kind)
{
    return add_page(block, kind, UNCOUNTED_ORIGIN << STAMP_ORIGIN_SHIFT);
}

static bool *stretch_flag(struct leaf *leaf, uintptr_t address)
{
    return &leaf->stretch_is_used[address / STRETCH_BYTES % COUNT_OF(leaf->stretch_is_used)];
}

void stamp_table_prefault(struct range block)
{
    lock_take(&table_lock);
    for (uintptr_t at = block.start; at < block.end; at += STRETCH_BYTES / 2) {
        struct leaf *leaf = leaf_at(at) ? leaf_at(at) : add_leaf(at);
        if (!leaf)
            break;
        __atomic_fetch_or(&page_entry(leaf, at)->shape, 0, __ATOMIC_RELAXED);
        __atomic_fetch_or(size_kept_apart(at), 0, __ATOMIC_RELAXED);
    }
    stamp_pool_prefault((block.end - block.start) / 8 / 8);
    lock_release(&table_lock);
}

/* None of its entries is in use. A page of the kernel's may hold those of its neighbours too. */
static void clear_stretch(struct leaf *leaf, uintptr_t start)
{
    size_t stretches = kernel_page_bytes() / PAGE_BYTES;
    shared_write(stretch_flag(leaf, start), false);
    start &= ~(stretches * STRETCH_BYTES - 1);
    if (memchr(stretch_flag(leaf, start), true, stretches))
        return;
    pages_clear(page_entry(leaf, start), kernel_page_bytes());
    pages_clear(size_kept_apart(start), 2 * sizeof *leaf->sizes * PAGES_IN_STRETCH * stretches);
}

void stamp_table_drop_pages(struct range pages)
{
    lock_take(&table_lock);
    for (uintptr_t start = pages.start, end; start < pages.end; start = end) {
        struct leaf *leaf = leaf_at(start);
        end = lower(round_up(start + 1, STRETCH_BYTES), pages.end);
        if (!leaf || !*stretch_flag(leaf, start))
            continue;
        for (uintptr_t page = start; page < end; page += PAGE_BYTES)
            drop_entry(page_entry(leaf, page));
        if (end - start == STRETCH_BYTES)
            clear_stretch(leaf, start);
    }
    lock_release(&table_lock);
}

static void sweep_stretch(struct leaf *leaf, uintptr_t start, bool (*is_spared)(const void *page))
{
    bool is_used = false;
    lock_take(&table_lock);
    for (uintptr_t page = start; page < start + STRETCH_BYTES; page += PAGE_BYTES) {
        struct page_entry *entry = page_entry(leaf, page);
        if (entry->reciprocal && (has_stamps(entry) || (is_spared && is_spared((void *)page))))
            is_used = true;
        else
            drop_entry(entry);
    }
    if (!is_used)
        clear_stretch(leaf, start);
    lock_release(&table_lock);
}

void stamp_table_sweep(bool (*is_spared)(const void *page))
{
    for (struct leaf *leaf = (struct leaf *)stamp_table_newest_leaf(); leaf;
         leaf = (struct leaf *)leaf->older) {
        for (size_t i = 0; i < COUNT_OF(leaf->stretch_is_used); i++)
            if (shared_read(&leaf->stretch_is_used[i]))
                sweep_stretch(leaf, leaf_start(leaf) + i * STRETCH_BYTES, is_spared);
    }
}
