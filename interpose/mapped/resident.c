/* The kernel counts the resident bytes of each mapping exactly, but joins neighbours that look
 * alike. Only a mapping that has several owners, and is partly resident, needs its pages read. */
#include "interpose/mapped/resident.h"

#include "interpose/mapped/mapped.h"
#include "interpose/platform/page_map.h"
#include "stats/host/clock.h"
#include "stats/host/mappings.h"
#include "stats/text/units.h"

enum { BYTES_BETWEEN_CLOCKS = 16 * MIB, SPARE_PIECES = 1024 };

/* Of the thread's processor time. What is left by then is shared out by size. */
#define MOST_NS (100 * MILLISECOND_NS)

struct piece {
    struct range span;
    uint32_t site;
};

struct survey {
    struct call_sites *sites;
    LIST(struct piece) pieces; /* by address */
    size_t capacity;
    struct page_map pages;
    int64_t deadline_ns;
    int64_t unclocked_bytes;
    bool is_late;
};

static void add_piece(void *context, const struct mapped_range *range)
{
    struct survey *survey = context;
    if (range->site >= survey->sites->mapped_rows.count)
        return;
    struct piece *end = survey->pieces.rows + survey->pieces.count;
    if (survey->pieces.count && end[-1].site == range->site &&
        end[-1].span.end == range->span.start)
        end[-1].span.end = range->span.end;
    else if (survey->pieces.count < survey->capacity)
        survey->pieces.rows[survey->pieces.count++] = (struct piece){range->span, range->site};
}

static bool may_read_page(struct survey *survey)
{
    if ((survey->unclocked_bytes += PAGE_BYTES) >= BYTES_BETWEEN_CLOCKS && !survey->is_late) {
        survey->unclocked_bytes = 0;
        survey->is_late = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > survey->deadline_ns;
    }
    return !survey->is_late && survey->pages.is_usable;
}

/* `span` lies in the mapping, of which `left_bytes` are resident and not yet given to a site. */
static int64_t resident_bytes_in(struct survey *survey, struct range span,
                                 const struct mapping *mapping, int64_t left_bytes)
{
    int64_t mapping_bytes = (int64_t)(mapping->end - mapping->start);
    bool is_evident =
        mapping->rss_bytes == mapping_bytes || (int64_t)(span.end - span.start) == mapping_bytes;
    int64_t bytes = 0;
    uintptr_t at = span.start;
    for (uintptr_t stop;
         !is_evident && at < span.end && bytes < left_bytes && may_read_page(survey); at = stop) {
        stop = lower(page_of(at) + PAGE_BYTES, span.end);
        if (page_map_state(&survey->pages, at, mapping->end) == PAGE_RESIDENT)
            bytes += (int64_t)(stop - at);
    }
    bytes += (int64_t)((wide)(span.end - at) * mapping->rss_bytes / mapping_bytes);
    /* The page tables also show the shared page of zeroes, wherever a page was only read. */
    return smaller(bytes, left_bytes);
}

static int64_t share_out_mappings(struct survey *survey, mapping_list mappings)
{
    int64_t total_bytes = 0;
    const struct piece *first = survey->pieces.rows;
    const struct piece *end = first + survey->pieces.count;
    FOR_EACH (mapping, mappings) {
        int64_t left_bytes = mapping->rss_bytes;
        while (first < end && first->span.end <= mapping->start)
            first++;
        for (const struct piece *piece = first; piece < end && piece->span.start < mapping->end;
             piece++) {
            struct range span = {higher(piece->span.start, mapping->start),
                                 lower(piece->span.end, mapping->end)};
            int64_t bytes = resident_bytes_in(survey, span, mapping, left_bytes);
            survey->sites->mapped_rows.rows[piece->site].resident_bytes += bytes;
            left_bytes -= bytes;
            total_bytes += bytes;
        }
    }
    return total_bytes;
}

void mapped_measure_residency(struct process *process, struct scratch *scratch)
{
    if (process->mapped.live_bytes == 0) {
        process->mapped.resident_bytes = 0;
        return;
    }
    mapping_list mappings;
    struct survey *survey = scratch_take(scratch, 1, sizeof *survey);
    if (!survey || !mappings_read(0, &mappings, scratch))
        return;
    survey->sites = &process->sites;
    survey->capacity = SPARE_PIECES;
    FOR_EACH (row, process->sites.mapped_rows)
        survey->capacity += (size_t)row->cost.live_blocks;
    if (!LIST_RESERVE(survey->pieces, scratch, survey->capacity))
        return;
    mapped_visit(add_piece, survey);
    if (survey->pieces.count == 0)
        return;
    survey->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MOST_NS;
    page_map_open(&survey->pages);
    process->mapped.resident_bytes = share_out_mappings(survey, mappings);
    page_map_close(&survey->pages);
}
