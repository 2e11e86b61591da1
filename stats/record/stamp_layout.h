/* The bytes of the table of stamps (interpose/heap/stamp_table.h). It is the process's own memory,
 * but the command may read it, so change RECORD_LAYOUT with any change here. */
#pragma once

#include "stats/host/range.h"
#include "stats/record/stamp.h"

/* The kinds of page, after one for each small class. A freed block is counted in the size class
 * that has its page's number, with the difference from that as rounding. */
enum {
    PAGE_OF_LARGE = SMALL_CLASSES, /* one block starts in it */
    PAGE_BY_32,                    /* blocks start anywhere, at least 32 bytes apart */
    PAGE_BY_16,
    PAGE_KINDS,
};

enum {
    REGION_BITS = 26, /* a leaf takes address space, which may be short: 1/128 of its region */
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

/* A stretch of the heap has one page of entries. */
enum {
    PAGES_IN_STRETCH = PAGE_BYTES / sizeof(struct page_entry),
    STRETCH_BYTES = PAGES_IN_STRETCH * PAGE_BYTES,
};

/* One region's part of the table. It is sparse. */
struct leaf {
    struct page_entry pages[REGION_PAGES];
    /* By half page: a block whose size is kept apart reaches into the next half. */
    uint64_t sizes[2 * REGION_PAGES];
    uintptr_t region; /* its first address, less the low REGION_BITS */
    struct leaf *next_in_bucket;
    const struct leaf *older;
    bool stretch_is_used[REGION_PAGES / PAGES_IN_STRETCH];
};

struct stamp_place {
    stamp_word *word;
    uint8_t kind;
    uint8_t halfway_bytes;
};

static inline uintptr_t leaf_start(const struct leaf *leaf)
{
    return leaf->region << REGION_BITS;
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

static inline stamp_word size_mask_of(struct stamp_place place)
{
    /* So a block in a page of no class is never taken for one that the cache could keep. */
    return place.halfway_bytes           ? STAMP_HALFWAY - 1
           : place.kind == PAGE_OF_LARGE ? 1
                                         : STAMP_SIZE_MASK;
}

/* Else it is in the leaf's `sizes`. */
static inline bool holds_its_size(stamp_word word, struct stamp_place place)
{
    return (word & size_mask_of(place)) < size_mask_of(place) - 1;
}

static inline size_t size_index_of(uintptr_t address)
{
    return address / (PAGE_BYTES / 2) % (2 * REGION_PAGES);
}

/* Where the block starts whose stamp is `word`. */
static inline uintptr_t slot_address(uintptr_t page, const struct page_entry *entry, size_t slot,
                                     stamp_word word)
{
    return page - entry->lead_bytes + slot * kind_spacing_bytes(entry->kind) +
           (word & STAMP_HALFWAY ? entry->halfway_bytes : 0);
}

/* The size of a block's class, or 0 if it is not from an allocator with slabs. */
static inline size_t kind_class_bytes(size_t kind, size_t size)
{
    if (kind != PAGE_OF_LARGE)
        return kind < SMALL_CLASSES ? kind_spacing_bytes(kind) : 0;
    size = higher(size, SMALL_MAX_BYTES + 1);
    return round_up(size, (size_t)1 << (61 - __builtin_clzl(size - 1))); /* four to a doubling */
}

/* A block of a larger class has pages to itself. `page_bytes` is the allocator's. */
static inline size_t largest_in_slab(size_t page_bytes)
{
    return 7 * page_bytes / 2;
}

static inline size_t slab_bytes_of(size_t class_bytes, size_t page_bytes)
{
    size_t common = class_bytes & -class_bytes;
    return common < page_bytes ? class_bytes / common * page_bytes : class_bytes;
}
