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

/* The kinds of page, after one for each small class. A freed block is counted in the size class
 * that has its page's number, with the difference from that as rounding. */
enum {
    PAGE_OF_LARGE = SMALL_CLASSES, /* one block starts in it */
    PAGE_BY_32,                    /* blocks start anywhere, at least 32 bytes apart */
    PAGE_BY_16,
    PAGE_KINDS,
};

enum {
    ADDRESS_BITS = 47,
    REGION_BITS = 29,
    REGION_PAGES = (1 << REGION_BITS) / PAGE_BYTES,
};

/* All that leads from an address to its stamp. It changes only while its page holds no stamp. */
struct page_entry {
    stamp_word *array;
    union {
        struct {
            uint32_t reciprocal; /* of the spacing, in 2^32nds; 0 while the entry is not in use */
            uint16_t lead_bytes; /* how far before the page its first slot starts */
            uint8_t kind;
            uint8_t halfway_bytes; /* 0 unless a block can start in the middle of a slot */
        };
        uint64_t shape; /* those at once */
    };
};

enum { PAGES_IN_STRETCH = PAGE_BYTES / sizeof(struct page_entry) };

/* One region's part of the table. It is sparse. */
struct leaf {
    struct page_entry pages[REGION_PAGES];
    /* By half page: a block whose size is kept apart reaches into the next half. */
    uint64_t sizes[2 * REGION_PAGES];
    bool stretch_is_used[REGION_PAGES / PAGES_IN_STRETCH];
    uintptr_t start;
    const struct leaf *older;
};

INTERNAL extern struct leaf *stamp_leaves[1 << (ADDRESS_BITS - REGION_BITS)];

struct stamp_place {
    stamp_word *word;
    uint8_t kind;
    uint8_t halfway_bytes;
};

/* NULL if no block has started in that region. */
static inline struct leaf *leaf_at(uintptr_t address)
{
    return shared_read(&stamp_leaves[(address >> REGION_BITS) % COUNT_OF(stamp_leaves)]);
}

static inline struct page_entry *page_entry(struct leaf *leaf, uintptr_t address)
{
    return &leaf->pages[address / PAGE_BYTES % REGION_PAGES];
}

static inline size_t kind_spacing_bytes(size_t kind)
{
    if (kind < SMALL_CLASSES)
        return small_class_bytes[kind];
    return kind == PAGE_OF_LARGE ? PAGE_BYTES : kind == PAGE_BY_32 ? 32 : 16;
}

static inline size_t entry_slots(const struct page_entry *entry)
{
    return (PAGE_BYTES - 1U + entry->lead_bytes) / kind_spacing_bytes(entry->kind) + 1;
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

/* For pages that hold no block, and that the allocator is giving back. */
void stamp_table_drop_pages(struct range pages);

/* The others follow through `older`. */
const struct leaf *stamp_table_newest_leaf(void);

static inline uint64_t *size_kept_apart(uintptr_t address)
{
    return &leaf_at(address)->sizes[address / (PAGE_BYTES / 2) % (2 * REGION_PAGES)];
}

static inline stamp_word size_mask_of(struct stamp_place place)
{
    /* So a block in a page of no class is never taken for one that the cache could keep. */
    return place.halfway_bytes           ? STAMP_HALFWAY - 1
           : place.kind == PAGE_OF_LARGE ? 1
                                         : STAMP_SIZE_MASK;
}

static inline void stamp_write(struct stamp_place place, uintptr_t address, struct stamp stamp)
{
    stamp_word word = stamp.origin << STAMP_ORIGIN_SHIFT | (stamp.sampled ? STAMP_UNUSUAL : 0) |
                      (address & place.halfway_bytes ? STAMP_HALFWAY : 0);
    if (likely(stamp.size < size_mask_of(place) - 1)) {
        *place.word = word | (stamp_word)stamp.size;
    } else {
        *size_kept_apart(address) = stamp.size;
        forget_loaded_values(); /* another thread may fork, or dump, between the two */
        *place.word = word | STAMP_UNUSUAL | (size_mask_of(place) - !stamp.sampled);
    }
}

/* `word` is what the place holds. */
static inline struct stamp stamp_read(stamp_word word, struct stamp_place place, uintptr_t address)
{
    size_t size = word & size_mask_of(place);
    if (likely(size < size_mask_of(place) - 1))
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
