#include "stats/resident/pinners.h"

#include "stats/record/stamp_layout.h"
#include "stats/wide.h"

enum {
    MOST_SLAB_PAGES = 7 * LARGEST_PAGE_BYTES / PAGE_BYTES,
    MOST_UNIT_BLOCKS = LARGEST_PAGE_BYTES / 8 + 1,
    /* glibc maps a block by itself from this size on, behind a header of two words. */
    LEAST_MAPPED_BYTES = 128 * KIB,
    MAPPED_HEADER_BYTES = 16,
};

struct block {
    struct range bytes; /* with its header and rounding */
    size_t class_bytes; /* 0 unless it is in a slab */
    /* A smaller gap behind it is rounding, which only the allocator could have told of. */
    size_t least_gap_bytes;
    int64_t *pinned_bytes; /* of its origin */
};

/* A page of the kernel's, or a slab, with the blocks that have been seen on it so far. */
struct unit {
    struct range pages;
    size_t class_bytes;
    struct page_load {
        size_t used_bytes;
        size_t first_block;
        size_t blocks;
    } loads[MOST_SLAB_PAGES];
    size_t blocks;
    int64_t *pinned_bytes[MOST_UNIT_BLOCKS];
};

struct pinners {
    struct page_map *pages;
    struct recovered *collected;
    int64_t *by_origin;            /* in the record's numbers */
    int64_t unknown_bytes;         /* pinned by origins that are newer than the profile */
    const struct mapping *mapping; /* that is being searched */
    int64_t header_bytes;
    struct block latest; /* it is placed once the next one shows where it ends at most */
    struct unit unit;
};

static bool is_resident(const struct pinners *pinners, uintptr_t page)
{
    const struct mapping *mapping = pinners->mapping;
    if (page >= mapping->start && page < mapping->end && mapping_is_all_resident(mapping))
        return true;
    return page_map_state(pinners->pages, page, higher(mapping->end, page + 1)) == PAGE_RESIDENT;
}

static void share_page(struct unit *unit, struct page_load load)
{
    if (load.blocks == 0)
        load = (struct page_load){.blocks = unit->blocks};
    size_t free_bytes = PAGE_BYTES - load.used_bytes;
    size_t share = free_bytes / load.blocks;
    size_t left_over = free_bytes % load.blocks;
    for (size_t i = 0; i < load.blocks; i++)
        *unit->pinned_bytes[load.first_block + i] += (int64_t)(share + (i < left_over));
}

static void close_unit(struct pinners *pinners)
{
    struct unit *unit = &pinners->unit;
    struct page_load *load = unit->loads;
    for (uintptr_t page = unit->pages.start; page < unit->pages.end; page += PAGE_BYTES, load++)
        if (unit->blocks > 0 && load->used_bytes < PAGE_BYTES && is_resident(pinners, page))
            share_page(unit, *load);
    unit->blocks = 0;
    unit->pages.start = unit->pages.end;
}

static size_t slab_page_bytes(const struct landmarks *landmarks)
{
    size_t bytes = (size_t)1 << landmarks->slab_page_bits % 64;
    return lower(higher(bytes, kernel_page_bytes()), LARGEST_PAGE_BYTES);
}

/* A slab is the fewest pages that its blocks fill exactly, so only one can hold this block. */
static struct range unit_around(uintptr_t address, size_t class_bytes, size_t page_bytes)
{
    size_t bytes = class_bytes ? slab_bytes_of(class_bytes, page_bytes) : 0;
    for (uintptr_t start = address & ~(page_bytes - 1); address - start < bytes;
         start -= page_bytes)
        if ((address - start) % class_bytes == 0)
            return (struct range){start, start + bytes};
    return (struct range){kernel_page_of(address), in_kernel_pages(address + 1)};
}

/* Units never overlap, even where a block's class was misjudged. */
static void open_unit(struct pinners *pinners, uintptr_t address, size_t class_bytes)
{
    struct unit *unit = &pinners->unit;
    unit->pages.end = lower(unit->pages.end, kernel_page_of(address));
    close_unit(pinners);
    struct range pages =
        unit_around(address, class_bytes, slab_page_bytes(&pinners->collected->landmarks));
    unit->pages = (struct range){higher(pages.start, unit->pages.end), pages.end};
    unit->class_bytes = class_bytes;
    for (size_t i = 0; i < (pages.end - pages.start) / PAGE_BYTES; i++)
        unit->loads[i] = (struct page_load){0};
}

/* Adds the part of a block from `start` to the end of the unit there. Returns where that is. */
static uintptr_t place_part(struct pinners *pinners, const struct block *block, uintptr_t start)
{
    struct unit *unit = &pinners->unit;
    if (start >= unit->pages.end || block->class_bytes != unit->class_bytes)
        open_unit(pinners, start, block->class_bytes);
    uintptr_t end = lower(block->bytes.end, unit->pages.end);
    if (unit->blocks == MOST_UNIT_BLOCKS)
        return end;
    for (uintptr_t stop; start < end; start = stop) {
        stop = lower(page_of(start) + PAGE_BYTES, end);
        struct page_load *load = &unit->loads[(start - unit->pages.start) / PAGE_BYTES];
        if (load->blocks++ == 0)
            load->first_block = unit->blocks;
        load->used_bytes += stop - start;
    }
    unit->pinned_bytes[unit->blocks++] = block->pinned_bytes;
    return end;
}

/* The pages between its first and its last have nothing free. */
static void place_latest(struct pinners *pinners)
{
    const struct block *block = &pinners->latest;
    for (uintptr_t at = block->bytes.start; at < block->bytes.end;)
        at = higher(place_part(pinners, block, at), kernel_page_of(block->bytes.end));
    pinners->latest = (struct block){0};
}

static struct block block_at(const struct landmarks *landmarks, uintptr_t address, size_t size,
                             size_t class_bytes)
{
    if (size >= LEAST_MAPPED_BYTES && address - kernel_page_of(address) == MAPPED_HEADER_BYTES)
        return (struct block){.bytes = {kernel_page_of(address),
                                        in_kernel_pages(address + size + MAPPED_HEADER_BYTES / 2)}};
    if (class_bytes)
        return (struct block){
            .bytes = {address, address + class_bytes},
            .class_bytes =
                class_bytes <= largest_in_slab(slab_page_bytes(landmarks)) ? class_bytes : 0};
    size_t header_bytes = landmarks->header_bytes;
    size_t bytes = header_bytes
                       ? round_up(higher(size, GRANULE_BYTES) + header_bytes, GRANULE_BYTES)
                       : higher(size, 1);
    size_t least_gap_bytes = landmarks->least_gap_bytes;
    if (!least_gap_bytes)
        least_gap_bytes = higher(lower(bytes, PAGE_BYTES), GRANULE_BYTES);
    return (struct block){.bytes = {address - header_bytes, address - header_bytes + bytes},
                          .least_gap_bytes = least_gap_bytes};
}

static int64_t *pinned_bytes_of(struct pinners *pinners, uint32_t stamped_origin)
{
    uint32_t first_origin = pinners->collected->landmarks.first_origin;
    size_t origin =
        stamped_origin < first_origin ? INHERITED_ORIGIN : stamped_origin - first_origin;
    return origin < pinners->collected->origin_sites.origins ? &pinners->by_origin[origin]
                                                             : &pinners->unknown_bytes;
}

void pinners_add(struct pinners *pinners, const struct mapping *mapping, uintptr_t address,
                 struct stamp stamp, size_t class_bytes)
{
    struct block block = block_at(&pinners->collected->landmarks, address, stamp.size, class_bytes);
    pinners->mapping = mapping;
    struct block *latest = &pinners->latest;
    /* While other threads run, blocks that were never live together may be seen. */
    if (stamp.origin == UNCOUNTED_ORIGIN || block.bytes.start < latest->bytes.start)
        return;
    if (block.bytes.start < latest->bytes.end + latest->least_gap_bytes)
        latest->bytes.end = block.bytes.start;
    place_latest(pinners);
    pinners->header_bytes += (int64_t)(address - block.bytes.start);
    block.pinned_bytes = pinned_bytes_of(pinners, stamp.origin);
    *latest = block;
}

struct pinners *pinners_begin(struct page_map *pages, struct recovered *collected,
                              struct scratch *scratch)
{
    struct pinners *pinners = scratch_take(scratch, 1, sizeof *pinners);
    int64_t *by_origin = scratch_take(scratch, collected->origin_sites.origins, sizeof *by_origin);
    if (!pinners || !by_origin)
        return NULL;
    pinners->pages = pages;
    pinners->collected = collected;
    pinners->by_origin = by_origin;
    return pinners;
}

int64_t pinners_finish(struct pinners *pinners, int64_t most_bytes)
{
    place_latest(pinners);
    close_unit(pinners);
    const struct origin_sites *sites = &pinners->collected->origin_sites;
    int64_t seen_bytes = larger(pinners->unknown_bytes, 0);
    for (uint32_t origin = 0; origin < sites->origins; origin++)
        seen_bytes += pinners->by_origin[origin];
    most_bytes = smaller(larger(most_bytes, 0), seen_bytes);
    if (most_bytes == 0)
        return 0;
    int64_t pinned_bytes = (int64_t)((wide)pinners->unknown_bytes * most_bytes / seen_bytes);
    for (uint32_t origin = 0; origin < sites->origins; origin++) {
        int64_t bytes = (int64_t)((wide)pinners->by_origin[origin] * most_bytes / seen_bytes);
        if (bytes)
            origin_sites_add_pinned(sites, origin, bytes);
        pinned_bytes += bytes;
    }
    return pinned_bytes;
}

int64_t pinners_header_bytes(const struct pinners *pinners)
{
    return pinners->header_bytes;
}
