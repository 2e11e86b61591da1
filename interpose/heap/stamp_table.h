/* Where the stamp of the block at any address is kept.
 *
 * Each page in which blocks start has an array with a slot for each place where one can. Where the
 * allocator fills a page with blocks of one class, that is one slot per block. Finding a stamp
 * takes no lock.
 */
#pragma once

#include "interpose/heap/stamp_pool.h"
#include "interpose/platform/linkage.h"
#include "interpose/platform/range.h"
#include "stats/record/stamp_layout.h"

enum { LEAF_BUCKETS = 4096 };

INTERNAL extern struct leaf *stamp_leaves[LEAF_BUCKETS];

/* See stamp_table_sweep. */
INTERNAL extern bool stamps_are_being_swept;

/* NULL if no block has started in that region. */
static inline struct leaf *leaf_at(uintptr_t address)
{
    uintptr_t region = address >> REGION_BITS;
    struct leaf *leaf = shared_read(&stamp_leaves[region % LEAF_BUCKETS]);
    while (likely(leaf) && unlikely(leaf->region != region))
        leaf = leaf->next_in_bucket;
    return leaf;
}

static inline struct page_entry *page_entry(struct leaf *leaf, uintptr_t address)
{
    return &leaf->pages[address / PAGE_BYTES % REGION_PAGES];
}

static inline __attribute__((always_inline)) bool
place_by_entry(const struct page_entry *entry, uint32_t reciprocal, uintptr_t address,
               bool allows_halfway, struct stamp_place *place)
{
    uint64_t quotient = (address % PAGE_BYTES + entry->lead_bytes) * reciprocal;
    /* The low half is the remainder, in 2^32nds of the spacing. */
    if (unlikely((uint32_t)quotient >= reciprocal) &&
        !(allows_halfway && reciprocal && entry->halfway_bytes))
        return false;
    *place = (struct stamp_place){&entry->array[quotient >> 32], entry->kind, entry->halfway_bytes};
    return true;
}

/* False if no block with a stamp can start there. `allows_halfway` must be true unless the caller
 * has no use for such a block. */
static inline __attribute__((always_inline)) bool
stamp_search(const void *block, bool allows_halfway, struct stamp_place *place)
{
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = leaf_at(address);
    if (unlikely(!leaf))
        return false;
    const struct page_entry *entry = page_entry(leaf, address);
    return place_by_entry(entry, shared_read(&entry->reciprocal), address, allows_halfway, place);
}

static inline __attribute__((always_inline)) bool stamp_find(const void *block,
                                                             struct stamp_place *place)
{
    return stamp_search(block, true, place);
}

/* Gives the page of a new block an array of this kind. The word is NULL if that cannot be. It takes
 * a lock, so the thread is inside the shim. */
struct stamp_place stamp_table_add_page(const void *block, size_t kind);

/* The same, but the place holds a stamp of heaptally's own until the caller writes the block's. */
struct stamp_place stamp_table_reserve(const void *block, size_t kind);

/* For a block with no stamp yet. Another thread may be renewing its page's entry just now, but none
 * renews an entry that fits. */
static inline __attribute__((always_inline)) bool stamp_find_in_kind(const void *block, size_t kind,
                                                                     struct stamp_place *place)
{
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = leaf_at(address);
    if (unlikely(!leaf))
        return false;
    const struct page_entry *shared = page_entry(leaf, address);
    struct page_entry entry = {.shape = shared_read(&shared->shape)};
    entry.array = shared_read(&shared->array);
    return likely(entry.kind == kind) &&
           place_by_entry(&entry, entry.reciprocal, address, true, place);
}

/* For a large block that the program may be touching in order to have no page faults later. This
 * does the same for the table, and for stamps in one of each eight pages. */
void stamp_table_prefault(struct range block);

/* For pages that hold no block, and that the allocator is giving back. */
void stamp_table_drop_pages(struct range pages);

/* Takes back the arrays that hold no stamp, but those of pages that `is_spared`, which may be NULL.
 * Every other thread must have seen stamps_are_being_swept, and so be using stamp_table_reserve. */
void stamp_table_sweep(bool (*is_spared)(const void *page));

/* The others follow through `older`. */
const struct leaf *stamp_table_newest_leaf(void);

/* Where the link to that leaf is. */
uintptr_t stamp_table_address(void);

static inline uint64_t *size_kept_apart(uintptr_t address)
{
    return &leaf_at(address)->sizes[size_index_of(address)];
}

static inline void stamp_write(struct stamp_place place, uintptr_t address, struct stamp stamp)
{
    stamp_word word = stamp.origin << STAMP_ORIGIN_SHIFT | (stamp.sampled ? STAMP_UNUSUAL : 0) |
                      (address & place.halfway_bytes ? STAMP_HALFWAY : 0);
    if (likely(stamp.size < size_mask_of(place) - 1)) {
        *place.word = word | (stamp_word)stamp.size;
    } else {
        *size_kept_apart(address) = stamp.size;
        order_stores(); /* another thread may fork, or dump, between the two */
        *place.word = word | STAMP_UNUSUAL | (size_mask_of(place) - !stamp.sampled);
    }
}

/* `word` is what the place holds. */
static inline struct stamp stamp_read(stamp_word word, struct stamp_place place, uintptr_t address)
{
    size_t size = word & size_mask_of(place);
    if (likely(holds_its_size(word, place)))
        return (struct stamp){size, stamp_origin(word), word & STAMP_UNUSUAL};
    return (struct stamp){*size_kept_apart(address), stamp_origin(word),
                          size == size_mask_of(place)};
}

/* Whether the slot holds the stamp of a block that starts just there. */
static inline bool stamp_is_of(struct stamp_place place, uintptr_t address)
{
    size_t half = place.halfway_bytes;
    return *place.word &&
           (!half || (address & (2 * half - 1)) == (*place.word & STAMP_HALFWAY ? half : 0));
}
