#include "interpose/scan/graph.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/blocks.h"
#include "interpose/heap/scannable.h"
#include "interpose/loader/next.h"
#include "interpose/platform/page_map.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum {
    WORD_BYTES = sizeof(uintptr_t),
    SLOT_GRANULES = 64,
    LONGEST_GAP_BYTES = MIB, /* between the starts of two blocks in one region */
    LEAST_ADDRESS_BITS = 47,
    SPARE_BLOCKS = 1 << 16, /* for threads that could not be stopped */
};

/* Counting bits gives the row of the block at any address, with no search among the rows. */
struct slot {
    uint64_t starts; /* a bit for each granule where a block begins */
    size_t blocks_before;
};

/* Blocks that lie close enough together to share a run of slots. */
struct region {
    uintptr_t first_start;
    uintptr_t last_start;
    struct slot *slots;
};

struct builder {
    struct graph *graph;
    const struct area *area;
    bool others_run;
    size_t block_room;
};

/* All that the program may have written, and zeroes after that. */
static size_t readable_bytes_of(uintptr_t start, size_t size)
{
    const struct allocator *source = allocator_of((void *)start);
    return source->least_usable_bytes(size + (source->is_library ? 0 : gap_bytes_under(source)));
}

static void count_block(void *context, uintptr_t address, struct stamp stamp)
{
    (void)address, (void)stamp;
    struct builder *builder = context;
    builder->block_room++;
}

static void add_block(void *context, uintptr_t address, struct stamp stamp)
{
    const struct builder *builder = context;
    struct graph *graph = builder->graph;
    size_t usable_bytes = readable_bytes_of(address, stamp.size);
    /* A program can protect the pages of a block in more ways than its mappings show. */
    bool plain = !builder->others_run && builder->area->mapping->readable &&
                 usable_bytes < PAGE_BYTES && address % PAGE_BYTES != 0 &&
                 address + usable_bytes <= builder->area->end;
    if (graph->blocks.count < builder->block_room)
        graph->blocks.rows[graph->blocks.count++] =
            (struct block){address, stamp.size & MAX_BLOCK_BYTES, UNREACHED,
                           stamp.origin != UNCOUNTED_ORIGIN, plain};
}

static void visit_blocks(struct builder *builder, block_visitor *visit)
{
    struct space *space = builder->graph->space;
    FOR_EACH (area, space->areas) {
        builder->area = area;
        blocks_visit(area->start, area->end, visit, builder);
    }
}

/* Unlike heaptally's other tables, the scan's are full, and read at random. */
static void prefer_huge_pages(const void *table, size_t bytes)
{
    if (bytes >= 2 * MIB)
        SYS(madvise, kernel_page_of((uintptr_t)table), bytes, MADV_HUGEPAGE);
}

static bool add_region(struct graph *graph, const struct block *first, const struct block *last,
                       struct scratch *scratch)
{
    size_t slot_count = (last->start - first->start) / GRANULE_BYTES / SLOT_GRANULES + 1;
    struct slot *slots = scratch_take(scratch, slot_count, sizeof *slots);
    if (!slots)
        return false;
    prefer_huge_pages(slots, slot_count * sizeof *slots);
    size_t filled = 0;
    for (const struct block *block = first; block <= last; block++) {
        size_t granule = (block->start - first->start) / GRANULE_BYTES;
        while (filled <= granule / SLOT_GRANULES)
            slots[filled++].blocks_before = (size_t)(block - graph->blocks.rows);
        slots[granule / SLOT_GRANULES].starts |= UINT64_C(1) << granule % SLOT_GRANULES;
    }
    graph->regions.rows[graph->regions.count++] = (struct region){first->start, last->start, slots};
    graph->bounds = (struct range){graph->blocks.rows->start, last->start + last->size + 1};
    return true;
}

static bool ends_region(const struct graph *graph, const struct block *block)
{
    return block + 1 == graph->blocks.rows + graph->blocks.count ||
           block[1].start - block->start > LONGEST_GAP_BYTES;
}

static bool index_blocks(struct graph *graph, struct scratch *scratch)
{
    size_t region_count = 0;
    FOR_EACH (block, graph->blocks)
        region_count += ends_region(graph, block);
    if (!LIST_RESERVE(graph->regions, scratch, region_count))
        return false;
    const struct block *first = graph->blocks.rows;
    FOR_EACH (block, graph->blocks) {
        if (!ends_region(graph, block))
            continue;
        if (!add_region(graph, first, block, scratch))
            return false;
        first = block + 1;
    }
    return true;
}

static struct range range_of_libc(void)
{
    struct dl_find_object libc;
    if (_dl_find_object(*(void **)&next.__libc_malloc, &libc) != 0)
        return (struct range){0};
    return (struct range){(uintptr_t)libc.dlfo_map_start, (uintptr_t)libc.dlfo_map_end};
}

bool graph_build(struct graph *graph, struct space *space, bool others_run, struct scratch *scratch)
{
    struct builder builder = {.graph = graph, .others_run = others_run, .block_room = SPARE_BLOCKS};
    *graph = (struct graph){.space = space};
    page_cache_open(&graph->page_cache);
    if (allocator.is_the_systems)
        graph->libc = range_of_libc();
    visit_blocks(&builder, count_block);
    if (builder.block_room > UINT32_MAX ||
        !LIST_RESERVE(graph->blocks, scratch, builder.block_room) ||
        !LIST_RESERVE(graph->waiting, scratch, builder.block_room))
        return false;
    prefer_huge_pages(graph->blocks.rows,
                      (builder.block_room - SPARE_BLOCKS) * sizeof(struct block));
    visit_blocks(&builder, add_block);
    if (!index_blocks(graph, scratch))
        return false;
    graph->address_mask =
        UINTPTR_MAX >> __builtin_clzl(graph->bounds.end | UINT64_C(1) << (LEAST_ADDRESS_BITS - 1));
    return true;
}

/* new T[0] gives the end of a block that holds only the count, padded to the alignment of T. */
static bool is_empty_array(const struct block *block)
{
    size_t size = block->size;
    uintptr_t count;
    if (size < WORD_BYTES || (size & (size - 1)) != 0 || block->start % size != 0)
        return false;
    enum entry_point entry = notes_of(block->start) & NOTED_ENTRY_POINT;
    return (size <= GRANULE_BYTES || entry == ENTRY_ALIGNED_ALLOC ||
            entry == ENTRY_POSIX_MEMALIGN) &&
           memory_peek(&count, block->start + size - sizeof count, sizeof count) && count == 0;
}

static struct block *block_holding(const struct graph *graph, uintptr_t address)
{
    if (address < graph->bounds.start || address >= graph->bounds.end)
        return NULL;
    __builtin_prefetch((const void *)address); /* while the index misses the cache too */
    const struct region *region = graph->regions.rows;
    for (size_t count = graph->regions.count; count > 1; count -= count / 2)
        region += region[count / 2].first_start <= address ? count / 2 : 0;
    size_t granule = (lower(address, region->last_start) - region->first_start) / GRANULE_BYTES;
    const struct slot *slot = &region->slots[granule / SLOT_GRANULES];
    uint64_t starts_so_far = slot->starts << (SLOT_GRANULES - 1 - granule % SLOT_GRANULES);
    struct block *block =
        &graph->blocks.rows[slot->blocks_before + (size_t)__builtin_popcountl(starts_so_far) - 1];
    size_t offset = address - block->start;
    return offset < higher(block->size, 1) || (offset == block->size && is_empty_array(block))
               ? block
               : NULL;
}

/* glibc's lists point at the header of a free chunk, which overlaps the block before it. */
static bool is_next_header(const struct block *block, uintptr_t address)
{
    const struct allocator *source = allocator_of((void *)block->start);
    return address == block->start + source->least_usable_bytes(block->size) - source->header_bytes;
}

static void mark(struct graph *graph, struct block *block)
{
    graph->search.visit(graph->search.context, block);
    if (block->fate == graph->search.from) {
        block->fate = graph->search.to & 7U;
        graph_add_waiting(graph, block);
    }
}

/* Every address has a zero in its top byte, and text and most other data have few. */
static bool has_zero_byte(uintptr_t word)
{
    const uintptr_t ones = UINTPTR_MAX / UINT8_MAX;
    return (word - ones) & ~word & ones << 7;
}

/* A packed struct's pointers. Only a block's start counts, which other data is unlikely to spell.
 */
static void mark_unaligned(struct graph *graph, const char *words, size_t bytes)
{
    const struct range bounds = graph->bounds;
    for (size_t at = 0; at + WORD_BYTES < bytes; at += WORD_BYTES) {
        uintptr_t first;
        uintptr_t second = 0;
        memcpy(&first, words + at, WORD_BYTES);
        if (likely(at + 2 * WORD_BYTES <= bytes))
            memcpy(&second, words + at + WORD_BYTES, WORD_BYTES);
        else
            memcpy(&second, words + at + WORD_BYTES, bytes - at - WORD_BYTES);
        if (!(first | second) || !has_zero_byte(second | (uintptr_t)UINT8_MAX << 56))
            continue;
        for (unsigned bits = 8; bits < 64; bits += 8) {
            uintptr_t word = first >> bits | second << (64 - bits);
            if (likely(word - bounds.start >= bounds.end - bounds.start))
                continue;
            struct block *block = word % WORD_BYTES == 0 ? block_holding(graph, word) : NULL;
            if (block && block->start == word)
                mark(graph, block);
        }
    }
}

static void mark_words(struct graph *graph, const char *words, size_t bytes, bool are_libcs)
{
    graph->scanned_bytes += (int64_t)bytes;
    for (size_t at = 0; at + WORD_BYTES <= bytes; at += WORD_BYTES) {
        uintptr_t word;
        memcpy(&word, words + at, sizeof word);
        struct block *block = block_holding(graph, word & graph->address_mask);
        if (block && !(are_libcs && is_next_header(block, word)))
            mark(graph, block);
    }
    if (graph->takes_unaligned)
        mark_unaligned(graph, words, bytes);
}

/* A process that has changed its user loses its pagemap. It may also have lost the right to write a
 * file, and then the kernel calls every page of that file cached. */
static bool can_ask_cache(const struct graph *graph, const struct mapping *mapping)
{
    return mapping->shared && graph->page_cache.is_usable &&
           (mapping->kind != MAPPING_FILE || graph->space->pages.fd >= 0);
}

static bool hides_pages(const struct graph *graph, const struct mapping *mapping)
{
    return mapping->shared && !mapping_is_all_resident(mapping) &&
           (mapping->swapped_bytes > 0 || !can_ask_cache(graph, mapping));
}

static void mark_pages(struct graph *graph, struct range memory, bool asks_cache)
{
    bool is_libcs = range_holds_word(graph->libc, memory.start);
    /* For less than a page, asking whether it is in use costs more than reading it. */
    bool is_short = memory.end - memory.start < PAGE_BYTES;
    char room[WORD_BYTES + PAGE_BYTES]; /* a pointer may begin in the page before */
    char *copy = room + WORD_BYTES;
    for (uintptr_t at = memory.start, stop; at < memory.end; at = stop) {
        stop = lower(page_of(at) + PAGE_BYTES, memory.end);
        bool is_used = asks_cache ? page_is_cached(&graph->page_cache, at, memory.end)
                                  : is_short || page_map_state(&graph->space->pages, at,
                                                               memory.end) != PAGE_UNUSED;
        if (!is_used || !memory_peek(copy, at, stop - at)) {
            memset(room, 0, WORD_BYTES);
            continue;
        }
        mark_words(graph, copy, stop - at, is_libcs);
        if (graph->takes_unaligned && at > memory.start)
            mark_unaligned(graph, room, WORD_BYTES + lower(stop - at, WORD_BYTES));
        memmove(room, room + (stop - at), WORD_BYTES);
    }
}

static void mark_memory(struct graph *graph, struct range memory)
{
    const struct area *area;
    for (uintptr_t at = round_up(memory.start, WORD_BYTES);
         at < memory.end && (area = space_area_from(graph->space, at)); at = area->end) {
        const struct mapping *mapping = area->mapping;
        at = higher(at, area->start);
        if (!mapping->readable || at >= memory.end)
            continue;
        bool asks_cache = can_ask_cache(graph, mapping);
        graph->missed_shared_pages |= hides_pages(graph, mapping);
        if (asks_cache || mapping->rss_bytes + mapping->swapped_bytes > 0)
            mark_pages(graph, (struct range){at, lower(area->end, memory.end)}, asks_cache);
    }
}

static void mark_block(struct graph *graph, const struct block *block)
{
    size_t bytes = readable_bytes_of(block->start, block->size);
    graph->reading = block;
    if (block->plain)
        mark_words(graph, (const char *)block->start, bytes, false);
    else
        mark_memory(graph, (struct range){block->start, block->start + bytes});
}

static void mark_waiting(struct graph *graph)
{
    for (const struct block *block; (block = graph_take_waiting(graph));)
        mark_block(graph, block);
}

int64_t graph_search_words(struct graph *graph, const void *words, size_t bytes)
{
    mark_words(graph, words, bytes, false);
    mark_waiting(graph);
    return (int64_t)bytes;
}

int64_t graph_search_memory(struct graph *graph, struct range memory)
{
    int64_t before = graph->scanned_bytes;
    mark_memory(graph, memory);
    int64_t bytes = graph->scanned_bytes - before;
    mark_waiting(graph);
    return bytes;
}

void graph_search_block(struct graph *graph, const struct block *block)
{
    mark_block(graph, block);
    mark_waiting(graph);
}
