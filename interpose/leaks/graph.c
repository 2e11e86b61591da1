#include "interpose/leaks/graph.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/side_table.h"
#include "interpose/loader/next.h"
#include "interpose/space/blocks.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum {
    SLOT_SHIFT = 8,
    SLOTS = 1 << (REGION_SHIFT - SLOT_SHIFT),
    WORD_BYTES = sizeof(uintptr_t),
    SPARE_BLOCKS = 1 << 16, /* for threads that could not be stopped */
    SPARE_REGIONS = 16,
};

struct region {
    uintptr_t start;
    uint32_t *blocks_before; /* each slot, and the region's end */
};

struct builder {
    struct graph *graph;
    const struct area *area;
    bool others_run;
    size_t block_room;
    size_t region_room;
    uintptr_t last_region;
};

static void count_block(void *context, uintptr_t address, struct stamp stamp)
{
    (void)stamp;
    struct builder *builder = context;
    builder->block_room++;
    builder->region_room += address >> REGION_SHIFT != builder->last_region;
    builder->last_region = address >> REGION_SHIFT;
}

static void add_block(void *context, uintptr_t address, struct stamp stamp)
{
    const struct builder *builder = context;
    struct graph *graph = builder->graph;
    size_t usable_bytes = block_usable_bytes(stamp.size);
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
        blocks_visit(&space->side_table_pages, area->start, area->end, visit, builder);
    }
}

static bool index_regions(struct graph *graph, size_t room, struct scratch *scratch)
{
    const struct block *blocks = graph->blocks.rows;
    for (uint32_t at = 0; at < graph->blocks.count;) {
        struct region region = {blocks[at].start >> REGION_SHIFT << REGION_SHIFT,
                                scratch_take(scratch, SLOTS + 1, sizeof(uint32_t))};
        if (!region.blocks_before || graph->regions.count == room)
            return false;
        for (uintptr_t slot = 0; slot <= SLOTS; slot++) {
            while (at < graph->blocks.count &&
                   blocks[at].start < region.start + (slot << SLOT_SHIFT))
                at++;
            region.blocks_before[slot] = at;
        }
        graph->regions.rows[graph->regions.count++] = region;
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
    struct builder builder = {graph, NULL, others_run, SPARE_BLOCKS, SPARE_REGIONS, 0};
    *graph = (struct graph){.space = space};
    if (allocator.is_glibc)
        graph->libc = range_of_libc();
    visit_blocks(&builder, count_block);
    if (builder.block_room > UINT32_MAX ||
        !LIST_RESERVE(graph->blocks, scratch, builder.block_room) ||
        !LIST_RESERVE(graph->waiting, scratch, builder.block_room) ||
        !LIST_RESERVE(graph->regions, scratch, builder.region_room))
        return false;
    /* Unlike heaptally's other tables this one is full, and read at random. */
    SYS(madvise, page_start((uintptr_t)graph->blocks.rows),
        (builder.block_room - SPARE_BLOCKS) * sizeof(struct block), MADV_HUGEPAGE);
    visit_blocks(&builder, add_block);
    if (graph->blocks.count > 0) {
        const struct block *last = &graph->blocks.rows[graph->blocks.count - 1];
        graph->bounds = (struct range){graph->blocks.rows->start, last->start + last->size + 1};
    }
    return index_regions(graph, builder.region_room, scratch);
}

static struct block *block_holding(const struct graph *graph, uintptr_t address)
{
    if (address < graph->bounds.start || address >= graph->bounds.end)
        return NULL;
    __builtin_prefetch((const void *)address); /* while the index misses the cache too */
    const struct region *region = graph->regions.rows;
    for (size_t count = graph->regions.count; count > 1; count -= count / 2)
        region += region[count / 2].start <= address ? count / 2 : 0;
    size_t slot = lower((address - region->start) >> SLOT_SHIFT, SLOTS - 1);
    uint32_t after = region->blocks_before[slot];
    while (after < region->blocks_before[slot + 1] && graph->blocks.rows[after].start <= address)
        after++;
    struct block *block = &graph->blocks.rows[after - 1];
    return address - block->start < higher(block->size, 1) ? block : NULL;
}

/* glibc's lists point at the header of a free chunk, which overlaps the block before it. */
static bool is_next_header(const struct block *block, uintptr_t address)
{
    return address == block->start + block_usable_bytes(block->size) - GLIBC_HEADER_BYTES;
}

static void mark_words(struct graph *graph, const char *words, size_t bytes, bool are_libcs)
{
    graph->scanned_bytes += (int64_t)bytes;
    for (size_t at = 0; at + WORD_BYTES <= bytes; at += WORD_BYTES) {
        uintptr_t word;
        memcpy(&word, words + at, sizeof word);
        struct block *block = block_holding(graph, word);
        if (!block || (are_libcs && is_next_header(block, word)))
            continue;
        graph->search.visit(graph->search.context, block);
        if (block->fate == graph->search.from) {
            block->fate = graph->search.to & 7U;
            graph->waiting.rows[graph->waiting.count++] = (uint32_t)(block - graph->blocks.rows);
        }
    }
}

static void mark_pages(struct graph *graph, struct range memory)
{
    bool is_libcs = range_holds_word(graph->libc, memory.start);
    bool is_short =
        memory.end - memory.start < PAGE_BYTES; /* then asking costs more than reading */
    for (uintptr_t at = memory.start, stop; at < memory.end; at = stop) {
        char copy[PAGE_BYTES];
        stop = lower(page_start(at) + PAGE_BYTES, memory.end);
        if ((is_short || page_map_state(&graph->space->pages, at, memory.end) != PAGE_UNUSED) &&
            memory_peek(copy, at, stop - at))
            mark_words(graph, copy, stop - at, is_libcs);
    }
}

static void mark_memory(struct graph *graph, struct range memory)
{
    const struct area *area;
    for (uintptr_t at = round_up(memory.start, WORD_BYTES);
         at < memory.end && (area = space_area_at(graph->space, at)); at = area->end) {
        const struct mapping *mapping = area->mapping;
        if (mapping->readable && mapping->rss_bytes + mapping->swapped_bytes > 0)
            mark_pages(graph, (struct range){at, lower(area->end, memory.end)});
    }
}

/* A program may use all that malloc_usable_size promised. */
static void mark_block(struct graph *graph, const struct block *block)
{
    size_t bytes = block_usable_bytes(block->size);
    if (block->plain)
        mark_words(graph, (const char *)block->start, bytes, false);
    else
        mark_memory(graph, (struct range){block->start, block->start + bytes});
}

static void mark_waiting(struct graph *graph)
{
    while (graph->waiting.count > 0)
        mark_block(graph, &graph->blocks.rows[graph->waiting.rows[--graph->waiting.count]]);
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
