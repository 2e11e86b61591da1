#include "stats/resident/gauge.h"

#include "stats/host/clock.h"
#include "stats/wide.h"

enum { BYTES_BETWEEN_CLOCKS = 16 * MIB };

static bool may_read_page(struct gauge *gauge)
{
    if ((gauge->unclocked_bytes += PAGE_BYTES) >= BYTES_BETWEEN_CLOCKS && !gauge->is_late) {
        gauge->unclocked_bytes = 0;
        gauge->is_late = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > gauge->deadline_ns;
    }
    return !gauge->is_late && gauge->pages->is_usable;
}

int64_t gauge_span(struct gauge *gauge, struct range span, const struct mapping *mapping,
                   int64_t most_bytes)
{
    span = (struct range){higher(span.start, mapping->start), lower(span.end, mapping->end)};
    if (span.start >= span.end)
        return 0;
    int64_t mapping_bytes = (int64_t)(mapping->end - mapping->start);
    bool is_evident =
        mapping_is_all_resident(mapping) || (int64_t)(span.end - span.start) == mapping_bytes;
    int64_t bytes = 0;
    uintptr_t at = span.start;
    for (uintptr_t stop; !is_evident && at < span.end && bytes < most_bytes && may_read_page(gauge);
         at = stop) {
        stop = lower(page_of(at) + PAGE_BYTES, span.end);
        if (page_map_state(gauge->pages, at, mapping->end) == PAGE_RESIDENT)
            bytes += (int64_t)(stop - at);
    }
    bytes += (int64_t)((wide)(span.end - at) * mapping->rss_bytes / mapping_bytes);
    /* The page tables also show the shared page of zeroes, wherever a page was only read. */
    return smaller(bytes, most_bytes);
}
