/* The record's part for memory outside the heap. */
#pragma once

#include "stats/record/row.h"

/* The anonymous memory that one stack mapped in one phase. Under the lock of the mapped ranges. */
struct stored_mapped_site {
    struct amount calls;
    struct amount live;  /* its blocks are ranges */
    int64_t peak_number; /* as in a balance, but of the mapped peak */
    int64_t at_peak_bytes;
    uint32_t stack; /* a link */
    uint32_t phase; /* NO_ROW: it came through fork */
};

/* All that the program has mapped itself. Under the same lock. */
struct stored_mapped {
    CACHE_LINE int64_t live_bytes; /* shared */
    int64_t window_peak_bytes;     /* shared; since the timeline last took it */
    int64_t peak_bytes;
    int64_t peak_time_ns;
    int64_t peak_number;
    int64_t inherited_bytes;
    int64_t reserved_bytes;
    int64_t file_bytes;
    int64_t is_threaded; /* there were several threads when it last rose to a peak */
};

/* See stats/count/own_rss.h. */
struct stored_own_rss {
    int64_t peak_bytes;    /* with untallied_bytes still in it; 0 until the first reading */
    int64_t max_rss_bytes; /* these two as they were at the latest reading */
    int64_t file_bytes;
    int64_t unread_file_bytes;  /* shared; unmapped since, and perhaps resident until then */
    int64_t tallied_bytes;      /* of heaptally's memory, the part whose size it always knows */
    int64_t most_tallied_bytes; /* since the latest reading */
    int64_t untallied_bytes;    /* the rest, at the latest dump */
    int64_t is_dumping;
};
