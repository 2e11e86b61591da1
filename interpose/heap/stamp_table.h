/* Where the stamp of the block at any address is kept.
 *
 * Each page in which blocks start has an array with a slot for each place where one can. Where the
 * allocator fills a page with blocks of one class, that is one slot per block. Finding a stamp
 * takes no lock.
 */
#pragma once

#include "interpose/heap/stamp.h"
#include "interpose/platform/linkage.h"
#include "interpose/platform/range.h"

/* The kinds of page, after one for each small class. */
enum {
    PAGE_OF_LARGE = SMALL_CLASSES, /* one block starts in it */
    PAGE_BY_32,                    /* blocks start anywhere, at least 32 bytes apart */
    PAGE_BY_16,
    PAGE_KINDS,
};

struct page_kind {
    uint32_t reciprocal;      /* of the spacing, in 2^32nds */
    uint32_t remainder_limit; /* an offset whose remainder reaches this is no block's start */
    int16_t top_bytes;        /* see stamp.h */
    uint16_t spacing_bytes;
    uint16_t halfway_bytes; /* 0 unless a block can start in the middle of a slot */
    uint8_t slot_bytes;
    uint8_t size_class; /* what its blocks are counted as when they are freed */
};

enum {
    ADDRESS_BITS = 47,
    REGION_BITS = 30,
    REGION_PAGES = (1 << REGION_BITS) / PAGE_BYTES,
    PAGES_IN_STRETCH = PAGE_BYTES / sizeof(uint64_t),
};

/* One region's part of the table. It is sparse. */
struct leaf {
    /* The page's array:48, its lead:8 and its kind plus one:8, or 0. The lead, in granules, is how
     * far before the page its first slot starts. */
    uint64_t pages[REGION_PAGES];
    /* By half page: a block whose size is kept apart reaches into the next half. */
    uint64_t sizes[2 * REGION_PAGES];
    bool stretch_is_used[REGION_PAGES / PAGES_IN_STRETCH];
    uintptr_t start;
    const struct leaf *older;
};

INTERNAL extern struct leaf *stamp_leaves[1 << (ADDRESS_BITS - REGION_BITS)];
INTERNAL extern struct page_kind page_kinds_by_code[1 + PAGE_KINDS]; /* the first is of no page */

static inline const struct page_kind *page_kind_of(size_t kind)
{
    return &page_kinds_by_code[1 + kind];
}

struct stamp_place {
    stamp_word *word;
    const struct page_kind *kind;
};

void stamp_table_boot(bool with_births);

/* NULL if no block has started in that region. */
static inline struct leaf *leaf_at(uintptr_t address)
{
    return shared_read(&stamp_leaves[(address >> REGION_BITS) % COUNT_OF(stamp_leaves)]);
}

static inline uint64_t *page_entry(struct leaf *leaf, uintptr_t address)
{
    return &leaf->pages[address / PAGE_BYTES % REGION_PAGES];
}

static inline const struct page_kind *entry_kind(uint64_t entry)
{
    return &page_kinds_by_code[(uint8_t)entry];
}

static inline size_t entry_lead_bytes(uint64_t entry)
{
    return (size_t)(uint8_t)(entry >> 8) * GRANULE_BYTES;
}

static inline stamp_word *entry_slot(uint64_t entry, size_t slot)
{
    return (stamp_word *)((entry >> 16) + slot * entry_kind(entry)->slot_bytes);
}

static inline size_t entry_slots(uint64_t entry)
{
    return (PAGE_BYTES - 1 + entry_lead_bytes(entry)) / entry_kind(entry)->spacing_bytes + 1;
}

/* False if no block with a stamp can start there. */
static inline __attribute__((always_inline)) bool stamp_find(const void *block,
                                                             struct stamp_place *place)
{
    uintptr_t address = (uintptr_t)block;
    struct leaf *leaf = leaf_at(address);
    if (unlikely(!leaf))
        return false;
    uint64_t entry = shared_read(page_entry(leaf, address));
    place->kind = entry_kind(entry);
    uint64_t quotient = (address % PAGE_BYTES + entry_lead_bytes(entry)) * place->kind->reciprocal;
    place->word = entry_slot(entry, quotient >> 32);
    return likely((uint32_t)quotient < place->kind->remainder_limit);
}

/* Gives the page of a new block an array of this kind. The word is NULL if that cannot be. It takes
 * a lock, so the thread is inside the shim. */
struct stamp_place stamp_table_add_page(const void *block, size_t kind);

static inline bool stamp_find_in_kind(const void *block, size_t kind, struct stamp_place *place)
{
    return stamp_find(block, place) && likely(place->kind == page_kind_of(kind));
}

/* For pages that hold no block, and that the allocator is giving back. */
void stamp_table_drop_pages(struct range pages);

/* The others follow through `older`. */
const struct leaf *stamp_table_newest_leaf(void);

static inline uint64_t *size_kept_apart(uintptr_t address)
{
    return &leaf_at(address)->sizes[address / (PAGE_BYTES / 2) % (2 * REGION_PAGES)];
}

static inline void stamp_write(struct stamp_place place, uintptr_t address, struct stamp stamp)
{
    uint64_t slack = (uint64_t)place.kind->top_bytes - stamp.size;
    stamp_word word = stamp.origin << STAMP_ORIGIN_SHIFT | (stamp.sampled ? STAMP_UNUSUAL : 0) |
                      (address & place.kind->halfway_bytes ? STAMP_HALFWAY : 0);
    if (unlikely(slack >= SIZE_APART)) {
        slack = STAMP_UNUSUAL | (SIZE_APART + stamp.sampled);
        *size_kept_apart(address) = stamp.size;
    }
    *place.word = word | (stamp_word)slack;
}

static inline struct stamp stamp_read(stamp_word word, const struct page_kind *kind,
                                      uintptr_t address)
{
    size_t slack = word & SLACK_MASK;
    if (unlikely(slack >= SIZE_APART))
        return (struct stamp){*size_kept_apart(address), stamp_origin(word), slack > SIZE_APART};
    return (struct stamp){(size_t)kind->top_bytes - slack, stamp_origin(word),
                          word & STAMP_UNUSUAL};
}

/* Whether the slot holds the stamp of a block that starts just there. */
static inline bool stamp_is_of(struct stamp_place place, uintptr_t address)
{
    size_t half = place.kind->halfway_bytes;
    return *place.word &&
           (!half || (address & (2 * half - 1)) == (*place.word & STAMP_HALFWAY ? half : 0));
}
