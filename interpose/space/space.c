#include "interpose/space/space.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/heap/side_table.h"
#include "interpose/shim.h"
#include "interpose/space/blocks.h"
#include "interpose/space/thread_stacks.h"
#include "stats/host/pages.h"
#include "stats/sort.h"

enum {
    JEMALLOC_BASE_BYTES = 2 * MIB, /* the unit and alignment of its metadata */
    GLIBC_HEAP_BYTES = 64 * MIB,   /* the size and alignment of a thread's heap */
    SPARE_CLAIMS = 256,            /* for what is mapped between counting and listing */
};

/* The linker's names for the ends of this library. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

/* A claim is a range whose owner is known. What nobody claims is the program's. */
struct survey {
    struct space *space;
    mapping_list mappings;
    LIST(struct area) claims; /* with no rows, they are only counted */
    size_t capacity;
};

static void claim(struct survey *survey, uintptr_t start, uintptr_t end, enum owner owner)
{
    if (start >= end || survey->claims.count == survey->capacity)
        return;
    if (survey->claims.rows)
        survey->claims.rows[survey->claims.count] =
            (struct area){page_of(start), round_up(end, PAGE_BYTES), owner, NULL};
    survey->claims.count++;
}

static void claim_own(void *survey, uintptr_t start, size_t bytes)
{
    claim(survey, start, start + bytes, OWNER_HEAPTALLY);
}

static void claim_stack(void *survey, uintptr_t thread, enum stack_use use)
{
    (void)use;
    struct range stack = thread_stack(thread);
    claim(survey, stack.start, stack.end, OWNER_STACK);
}

/* Reading a page that was never used would make it look resident. */
static bool peek_if_used(struct survey *survey, void *copy, uintptr_t address, size_t bytes)
{
    return page_map_state(&survey->space->pages, address, address + bytes) != PAGE_UNUSED &&
           memory_peek(copy, address, bytes);
}

/* A run of metadata begins with its size, and a record of the part at its end that is unused. */
static size_t metadata_bytes_at(struct survey *survey, uintptr_t address)
{
    struct {
        size_t bytes;
        uintptr_t link_and_flags[2];
        uintptr_t unused_start;
        size_t unused_bytes;
    } header;
    bool is_header = peek_if_used(survey, &header, address, sizeof header) &&
                     header.bytes % JEMALLOC_BASE_BYTES == 0 && header.unused_start > address &&
                     header.unused_start + header.unused_bytes == address + header.bytes;
    return is_header ? header.bytes : 0;
}

static void claim_jemalloc(void *survey, uintptr_t start, size_t bytes)
{
    uintptr_t end = start + bytes;
    for (uintptr_t at = round_up(start, JEMALLOC_BASE_BYTES); at < end;) {
        size_t metadata_bytes = metadata_bytes_at(survey, at);
        if (metadata_bytes > 0 && metadata_bytes <= end - at) {
            claim(survey, start, at, OWNER_HEAP);
            claim(survey, at, at + metadata_bytes, OWNER_METADATA);
            start = at += metadata_bytes;
        } else {
            at += JEMALLOC_BASE_BYTES;
        }
    }
    claim(survey, start, end, OWNER_HEAP);
}

/* A thread's heap begins with its arena, which lies at the start of some such heap. */
static bool is_glibc_heap(struct survey *survey, uintptr_t address)
{
    struct {
        uintptr_t arena;
        uintptr_t previous;
        size_t bytes;
        size_t writable_bytes;
    } header;
    return address % GLIBC_HEAP_BYTES == 0 && side_table_entries((void *)address) &&
           peek_if_used(survey, &header, address, sizeof header) && header.arena &&
           header.arena % GLIBC_HEAP_BYTES < PAGE_BYTES &&
           header.previous % GLIBC_HEAP_BYTES == 0 && header.bytes > 0 &&
           header.bytes <= header.writable_bytes && header.writable_bytes <= GLIBC_HEAP_BYTES;
}

static void claim_block(void *survey, uintptr_t address, struct stamp stamp)
{
    claim(survey, address, address + block_usable_bytes(stamp.size), OWNER_HEAP);
}

/* Outside its heaps, glibc maps each large block by itself. */
static void claim_glibc(struct survey *survey, const struct mapping *mapping)
{
    for (uintptr_t at = mapping->start, stop; at < mapping->end; at = stop) {
        stop = lower(round_up(at + 1, GLIBC_HEAP_BYTES), mapping->end);
        if (mapping->kind == MAPPING_BREAK)
            claim(survey, at, stop, OWNER_HEAP);
        else if (is_glibc_heap(survey, at))
            claim(survey, at, at + GLIBC_HEAP_BYTES, OWNER_HEAP);
        else
            blocks_visit(&survey->space->side_table_pages, at, stop, claim_block, survey);
    }
}

static void make_claims(struct survey *survey)
{
    const struct backing *backing = &this_process.record->backing;
    claim(survey, (uintptr_t)__ehdr_start, (uintptr_t)_end, OWNER_HEAPTALLY);
    for (size_t i = 0; i < shared_read(&backing->window_count); i++)
        claim_own(survey, (uintptr_t)backing->windows[i].start, backing->windows[i].bytes);
    pages_visit(claim_own, survey);
    jemalloc_visit_mappings(claim_jemalloc, survey);
    thread_stacks_visit(claim_stack, survey);
    FOR_EACH (mapping, survey->mappings) {
        if (mapping->kind == MAPPING_FIRST_STACK)
            claim(survey, mapping->start, mapping->end, OWNER_STACK);
        else if (allocator.is_glibc && mapping_may_be_heap(mapping))
            claim_glibc(survey, mapping);
    }
}

static int by_start(const void *a, const void *b)
{
    return descending((int64_t)((const struct area *)b)->start,
                      (int64_t)((const struct area *)a)->start);
}

static void add_area(struct space *space, struct area area)
{
    struct area *rows = space->areas.rows;
    size_t count = space->areas.count;
    if (count > 0 && rows[count - 1].mapping == area.mapping && rows[count - 1].owner == area.owner)
        rows[count - 1].end = area.end;
    else
        rows[space->areas.count++] = area;
}

/* The kernel joins neighbours that look alike, so a mapping can have several owners. */
static void divide_mappings(struct survey *survey)
{
    const struct area *claim = survey->claims.rows;
    const struct area *end = claim + survey->claims.count;
    FOR_EACH (mapping, survey->mappings) {
        for (uintptr_t at = mapping->start; at < mapping->end;) {
            while (claim < end && claim->end <= at)
                claim++;
            struct area area = {at, mapping->end, OWNER_PROGRAM, mapping};
            if (claim < end && claim->start <= at)
                area = (struct area){at, lower(claim->end, area.end), claim->owner, mapping};
            else if (claim < end)
                area.end = lower(claim->start, area.end);
            add_area(survey->space, area);
            at = area.end;
        }
    }
}

static bool survey_space(struct survey *survey, struct scratch *scratch)
{
    make_claims(survey);
    survey->capacity = survey->claims.count + SPARE_CLAIMS;
    if (!LIST_RESERVE(survey->claims, scratch, survey->capacity))
        return false;
    make_claims(survey);
    LIST_SORT(survey->claims, by_start);
    if (!LIST_RESERVE(survey->space->areas, scratch,
                      survey->mappings.count + 2 * survey->claims.count))
        return false;
    divide_mappings(survey);
    return true;
}

struct space *space_open(struct scratch *scratch)
{
    struct space *space = scratch_take(scratch, 1, sizeof *space);
    struct survey survey = {.space = space, .capacity = SIZE_MAX};
    if (!space || !mappings_read(&survey.mappings, scratch) || !memory_open())
        return NULL;
    page_map_open(&space->pages);
    space->side_table_pages = space->pages;
    if (survey_space(&survey, scratch))
        return space;
    space_close(space);
    return NULL;
}

void space_close(struct space *space)
{
    page_map_close(&space->pages);
    memory_close();
}

const struct area *space_area_at(const struct space *space, uintptr_t address)
{
    for (size_t low = 0, high = space->areas.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct area *area = &space->areas.rows[middle];
        if (address < area->start)
            high = middle;
        else if (address >= area->end)
            low = middle + 1;
        else
            return area;
    }
    return NULL;
}

bool space_knows_heap(void)
{
    return allocator.is_jemalloc || allocator.is_glibc;
}
