/* Reading how much of a process's memory is resident, from inside or outside it. Safe in a signal
 * handler.
 *
 * The kernel counts the resident bytes of each mapping exactly, but joins neighbours that look
 * alike. Only a mapping that has several owners, and is partly resident, needs its pages read.
 */
#pragma once

#include "stats/host/mappings.h"
#include "stats/host/page_window.h"

struct gauge {
    mapping_list mappings;
    struct page_map *pages;
    /* Copies from the process, or returns false. NULL if its memory cannot be read. */
    bool (*peek)(void *context, void *copy, uintptr_t address, size_t bytes);
    void *context;
    int64_t deadline_ns; /* of the thread's processor time; later, spans are judged by their size */

    int64_t unclocked_bytes;
    bool is_late;
};

/* The resident bytes of the part of `span` that lies in the mapping, up to `most_bytes`. */
int64_t gauge_span(struct gauge *gauge, struct range span, const struct mapping *mapping,
                   int64_t most_bytes);
