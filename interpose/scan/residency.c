#include "interpose/scan/residency.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/blocks.h"
#include "interpose/mapped/mapped.h"
#include "interpose/platform/environment.h"
#include "interpose/scan/space.h"
#include "stats/host/clock.h"
#include "stats/resident/mapped_pages.h"
#include "stats/resident/pinners.h"
#include "stats/resident/regions.h"

enum { BYTES_BETWEEN_CLOCKS = 16 * MIB, BYTES_BETWEEN_PINNER_CLOCKS = 2 * MIB };
enum { NOTABLE_RSS_BYTES = 16 * MIB, NOTABLE_FREED_BYTES = MIB, MANY_BLOCKS = 250000 };

/* The kernel's own count cannot be cut short, so it is bounded by size. The rest is bounded by the
 * thread's processor time, which a busy machine does not use up. */
static const struct effort {
    int64_t most_rss_bytes;
    int64_t most_ns;
} efforts[] = {
    [RESIDENCY_AT_EXIT] = {INT64_MAX, SECOND_NS},
    [RESIDENCY_IN_SNAPSHOT] = {16 * GIB, 100 * MILLISECOND_NS},
};

struct census {
    struct space *space;
    int64_t deadline_ns;
    bool late;
    bool incomplete; /* some of the heap was not looked at */
    int64_t resident_bytes[OWNERS];
    int64_t file_bytes;
    int64_t unsplit_bytes;
    int64_t untouched_bytes;
    int64_t doubtful_bytes; /* of the heap in this mapping: pages that may be the one of zeroes */

    /* The search for untouched bytes goes up through the address space. */
    struct range absent;    /* the pages that are being looked at */
    uintptr_t searched_end; /* no block that begins below this is unknown */
    uintptr_t block_end;    /* of the last block that does */
};

static bool may_look(struct census *census)
{
    census->late = census->late || clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > census->deadline_ns;
    return !census->late && census->space->pages.is_usable;
}

static void add_untouched(struct census *census, uintptr_t block_start)
{
    uintptr_t start = higher(block_start, census->absent.start);
    uintptr_t end = lower(census->block_end, census->absent.end);
    census->untouched_bytes += end > start ? (int64_t)(end - start) : 0;
}

static void note_block(void *context, uintptr_t address, struct stamp stamp)
{
    struct census *census = context;
    bool counted = stamp.origin != UNCOUNTED_ORIGIN;
    census->block_end =
        address + (counted ? allocator_of((void *)address)->least_usable_bytes(stamp.size) : 0);
    add_untouched(census, address);
}

/* Only blocks on pages that are not resident need a visit, which keeps a full heap cheap. */
static void search_absent_pages(struct census *census, uintptr_t start, uintptr_t end)
{
    census->absent = (struct range){0};
    blocks_visit_last(census->searched_end, start, note_block, census);
    census->absent = (struct range){start, end};
    add_untouched(census, 0);
    blocks_visit(start, end, note_block, census);
    census->searched_end = end;
}

static bool may_hold_blocks(const struct area *area)
{
    return area->owner == OWNER_HEAP ||
           (!allocator.shows_all_memory && area->owner == OWNER_PROGRAM &&
            area->mapping->writable && mapping_may_be_heap(area->mapping));
}

/* Returns the resident bytes, and adds up the untouched ones on the way. */
static int64_t count_pages(struct census *census, const struct area *area, uintptr_t start,
                           uintptr_t end)
{
    int64_t resident_bytes = 0;
    for (uintptr_t at = start; at < end; at += PAGE_BYTES) {
        uintptr_t absent = at;
        while (at < end && (area->mapping->rss_bytes == 0 ||
                            page_map_state(&census->space->pages, at, end) != PAGE_RESIDENT))
            at += PAGE_BYTES;
        if (absent < at && may_hold_blocks(area))
            search_absent_pages(census, absent, at);
        if (at < end && may_hold_blocks(area) && page_map_may_be_zeroes(&census->space->pages, at))
            census->doubtful_bytes += PAGE_BYTES;
        resident_bytes += at < end ? PAGE_BYTES : 0;
    }
    return resident_bytes;
}

/* Returns false if it had to give up. */
static bool look_at(struct census *census, const struct area *area, int64_t *resident_bytes)
{
    for (uintptr_t at = area->start; at < area->end; at += BYTES_BETWEEN_CLOCKS) {
        if (!may_look(census)) {
            census->incomplete = true;
            return false;
        }
        *resident_bytes +=
            count_pages(census, area, at, lower(at + BYTES_BETWEEN_CLOCKS, area->end));
    }
    return true;
}

static int64_t *part_for(struct census *census, const struct area *area)
{
    enum mapping_kind kind = area->mapping->kind;
    bool is_file = area->owner == OWNER_PROGRAM && (kind == MAPPING_FILE || kind == MAPPING_DEVICE);
    return is_file ? &census->file_bytes : &census->resident_bytes[area->owner];
}

/* Tables give it up first, and no owner more than it has in this mapping: other threads may have
 * touched any pages since the kernel counted. */
static void take_excess(struct census *census, int64_t excess_bytes,
                        const int64_t seen_bytes[OWNERS])
{
    static const int order[] = {OWNER_HEAPTALLY, OWNER_METADATA, OWNER_HEAP, OWNER_STACK,
                                OWNER_PROGRAM};
    _Static_assert(COUNT_OF(order) == OWNERS, "every owner may have to");
    for (size_t i = 0; i < OWNERS; i++) {
        int64_t bytes = smaller(excess_bytes, seen_bytes[order[i]]);
        census->resident_bytes[order[i]] -= bytes;
        excess_bytes -= bytes;
    }
}

/* Shares a mapping's resident bytes, of which the kernel's count is exact, among its areas. The
 * page tables can show more: the shared page of zeroes, wherever a page was read but never written,
 * and what this dump has used since.
 */
static void count_mapping(struct census *census, const struct area *first, const struct area *end)
{
    const struct mapping *mapping = first->mapping;
    bool is_full = mapping_is_all_resident(mapping);
    int64_t left_bytes = mapping->rss_bytes;
    int64_t *rest = NULL; /* the part that gets left_bytes */
    int64_t seen_bytes[OWNERS] = {0};
    census->doubtful_bytes = 0;
    for (const struct area *area = first; area < end; area++) {
        int64_t bytes = is_full ? (int64_t)(area->end - area->start) : 0;
        /* The program's part is what is left, since it may be a vast reservation. */
        bool is_rest = !may_hold_blocks(area) && (area->owner == OWNER_PROGRAM || end - first == 1);
        if (is_rest) {
            rest = rest ? rest : part_for(census, area);
        } else if (!is_full && !look_at(census, area, &bytes)) {
            rest = &census->unsplit_bytes;
        } else {
            *part_for(census, area) += bytes;
            left_bytes -= bytes;
            seen_bytes[area->owner] += bytes;
        }
    }
    int64_t zero_bytes = smaller(larger(-left_bytes, 0), census->doubtful_bytes);
    census->untouched_bytes += zero_bytes;
    int heap = allocator.shows_all_memory ? OWNER_HEAP : OWNER_PROGRAM;
    census->resident_bytes[heap] -= zero_bytes;
    seen_bytes[heap] = larger(seen_bytes[heap] - zero_bytes, 0);
    left_bytes += zero_bytes;
    if (left_bytes < 0)
        take_excess(census, -left_bytes, seen_bytes);
    else
        *(rest ? rest : part_for(census, first)) += left_bytes;
}

static void take_census(struct census *census)
{
    const struct area *end = census->space->areas.rows + census->space->areas.count;
    for (const struct area *first = census->space->areas.rows, *area = first; first < end;
         first = area) {
        while (area < end && area->mapping == first->mapping)
            area++;
        /* No block reaches across a hole. */
        if (first == census->space->areas.rows || first[-1].end != first->start)
            census->searched_end = first->start;
        count_mapping(census, first, area);
    }
}

/* What the heap's pages hold beside live blocks is free, if all of them are known. */
static int64_t *spare_part(const struct census *census, struct residency *residency)
{
    return allocator.shows_all_memory && !census->incomplete ? &residency->allocator_free_bytes
                                                             : &residency->unsplit_bytes;
}

static void split_heap(const struct census *census, const struct totals *totals,
                       struct residency *residency)
{
    int64_t held_bytes = totals->live_bytes + totals->live_rounding_bytes;
    int64_t header_bytes = (int64_t)allocator.header_bytes * totals->live_blocks;
    int64_t heap_bytes = census->resident_bytes[OWNER_HEAP] + census->unsplit_bytes;
    if (allocator.shows_all_memory)
        residency->other_anonymous_bytes = census->resident_bytes[OWNER_PROGRAM];
    else
        heap_bytes += census->resident_bytes[OWNER_PROGRAM];

    int64_t spare_bytes = heap_bytes - header_bytes - held_bytes;
    residency->live_bytes = totals->live_bytes;
    residency->rounding_bytes = totals->live_rounding_bytes;
    residency->allocator_metadata_bytes = census->resident_bytes[OWNER_METADATA] + header_bytes;
    residency->untouched_bytes = larger(smaller(census->untouched_bytes, held_bytes), -spare_bytes);
    spare_bytes += residency->untouched_bytes;
    *spare_part(census, residency) = spare_bytes;
}

/* What the program took with sbrk lies amid glibc's heap. */
static void take_break_out_of_heap(struct census *census, mapping_list mappings)
{
    FOR_EACH (mapping, mappings) {
        if (mapping->kind != MAPPING_BREAK ||
            space_area_at(census->space, mapping->end - 1)->owner != OWNER_HEAP)
            continue;
        int64_t bytes = smaller(mapping->mapped_bytes + mapping->named_bytes,
                                census->resident_bytes[OWNER_HEAP]);
        census->resident_bytes[OWNER_HEAP] -= bytes;
        census->resident_bytes[OWNER_PROGRAM] += bytes;
    }
}

static void fill_in(const struct census *census, struct process *process)
{
    struct residency *residency = &process->residency;
    *residency = (struct residency){.measured = true,
                                    .rss_bytes = census->file_bytes + census->unsplit_bytes,
                                    .heaptally_bytes = census->resident_bytes[OWNER_HEAPTALLY],
                                    .stack_bytes = census->resident_bytes[OWNER_STACK],
                                    .file_bytes = census->file_bytes};
    for (int owner = 0; owner < OWNERS; owner++)
        residency->rss_bytes += census->resident_bytes[owner];
    process->memory.max_rss_bytes = larger(process->memory.max_rss_bytes, residency->rss_bytes);
    split_heap(census, &process->totals, residency);
    FOR_EACH (area, census->space->areas)
        if (area->owner == OWNER_HEAP && allocator_of((void *)area->start)->is_the_systems &&
            area->mapping->readable)
            process->memory.mapped_bytes += (int64_t)(area->end - area->start);
}

struct pinner_search {
    struct pinners *pinners;
    const struct mapping *mapping;
    uintptr_t searched_end;
};

static void add_pinner(void *context, uintptr_t address, struct stamp stamp)
{
    const struct pinner_search *search = context;
    pinners_add(search->pinners, search->mapping, address, stamp,
                blocks_class_bytes(address, stamp.size));
}

static bool search_area(struct census *census, struct pinner_search *search,
                        const struct area *area)
{
    search->mapping = area->mapping;
    for (uintptr_t at; (at = higher(area->start, search->searched_end)) < area->end;) {
        if (!may_look(census))
            return false;
        search->searched_end =
            blocks_visit_unless_packed(at, lower(at + BYTES_BETWEEN_PINNER_CLOCKS, area->end),
                                       allocator.slab_page_bytes, add_pinner, search);
    }
    return true;
}

/* The search costs by the block, and can find no more than is free. */
static bool is_too_dense_to_search(const struct process *process)
{
    int64_t blocks = process->totals.live_blocks;
    return blocks >= MANY_BLOCKS &&
           process->residency.allocator_free_bytes + process->residency.unsplit_bytes < blocks;
}

/* Where two allocators share the heap, only the search tells how many blocks have a header. */
static void correct_headers(struct process *process, int64_t header_bytes)
{
    struct residency *residency = &process->residency;
    int64_t presumed_bytes = (int64_t)allocator.header_bytes * process->totals.live_blocks;
    int64_t bytes = smaller(header_bytes - presumed_bytes, residency->allocator_free_bytes);
    residency->allocator_free_bytes -= bytes;
    residency->allocator_metadata_bytes += bytes;
}

/* At least what is pinned is free, so any more of the live heap is not resident. */
static void allow_for_pinned(const struct census *census, struct process *process)
{
    struct residency *residency = &process->residency;
    int64_t bytes = larger(process->pinning.pinned_bytes - residency->allocator_free_bytes -
                               residency->unsplit_bytes,
                           0);
    residency->untouched_bytes += bytes;
    *spare_part(census, residency) += bytes;
}

static void find_pinners(struct census *census, struct recovered *collected,
                         struct scratch *scratch)
{
    struct pinners *pinners = census->space->pages.is_usable
                                  ? pinners_begin(&census->space->pages, collected, scratch)
                                  : NULL;
    if (!pinners)
        return;
    struct pinner_search search = {.pinners = pinners};
    bool whole = !is_too_dense_to_search(&collected->process);
    FOR_EACH (area, census->space->areas)
        if (may_hold_blocks(area) && area->mapping->rss_bytes > 0)
            whole = whole && search_area(census, &search, area);
    const struct residency *parts = &collected->process.residency;
    int64_t heap_bytes = parts->live_bytes + parts->rounding_bytes - parts->untouched_bytes +
                         parts->allocator_free_bytes + parts->unsplit_bytes;
    collected->process.pinning =
        (struct pinning){true, !whole, pinners_finish(pinners, heap_bytes)};
    if (whole && allocator.has_native_blocks && allocator.shows_all_memory)
        correct_headers(&collected->process, pinners_header_bytes(pinners));
    allow_for_pinned(census, &collected->process);
}

/* Short processes are many, and most have nothing to explain. But under glibc's allocator, resident
 * memory is what the user came for, and a check must be able to name what grew. */
static bool is_worth_it_at_exit(const struct process *process)
{
    return allocator.is_the_systems || shim_settings.peak == PEAK_EXACT ||
           process->memory.rss_bytes >= NOTABLE_RSS_BYTES ||
           process->totals.peak_bytes - process->totals.live_bytes >= NOTABLE_FREED_BYTES;
}

static void add_piece(void *pieces, const struct mapped_range *range)
{
    mapped_pieces_add(pieces, (struct mapped_piece){range->span, range->site});
}

static void gauge_mapped(struct gauge *gauge, struct process *process, struct scratch *scratch)
{
    struct mapped_pieces pieces;
    if (process->mapped.live_bytes == 0 || !mapped_pieces_reserve(&pieces, process, scratch))
        return;
    mapped_visit(add_piece, &pieces);
    if (pieces.count > 0)
        mapped_pieces_gauge(&pieces, gauge, process);
}

static void gauge_only_mapped(struct gauge *gauge, struct process *process, struct scratch *scratch)
{
    if (!(gauge->pages = scratch_take(scratch, 1, sizeof *gauge->pages)))
        return;
    page_map_open(gauge->pages);
    gauge_mapped(gauge, process, scratch);
    page_map_close(gauge->pages);
}

static bool peek(void *unused, void *copy, uintptr_t address, size_t bytes)
{
    (void)unused;
    return memory_peek(copy, address, bytes);
}

static void split(struct space *space, struct gauge *gauge, struct recovered *collected,
                  struct scratch *scratch)
{
    struct census census = {.space = space, .deadline_ns = gauge->deadline_ns};
    struct process *process = &collected->process;
    gauge->pages = &space->pages;
    gauge->peek = peek;
    take_census(&census);
    gauge_mapped(gauge, process, scratch);
    regions_find(gauge, space_of_library(), process, scratch);
    take_break_out_of_heap(&census, gauge->mappings);
    fill_in(&census, process);
    find_pinners(&census, collected, scratch);
}

void residency_measure(struct recovered *collected, enum residency_occasion occasion,
                       struct scratch *scratch)
{
    const struct effort *effort = &efforts[occasion];
    struct process *process = &collected->process;
    bool splits = occasion != RESIDENCY_AT_EXIT || is_worth_it_at_exit(process);
    if (process->mapped.live_bytes == 0)
        process->mapped.resident_bytes = 0;
    if ((!splits && process->mapped.live_bytes == 0) ||
        process->memory.rss_bytes > effort->most_rss_bytes)
        return;
    struct gauge gauge = {.deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + effort->most_ns};
    if (!mappings_read(0, &gauge.mappings, scratch))
        return;
    struct space *space = splits ? space_open(gauge.mappings, scratch) : NULL;
    if (!space) {
        gauge_only_mapped(&gauge, process, scratch);
        return;
    }
    split(space, &gauge, collected, scratch);
    space_close(space);
}
