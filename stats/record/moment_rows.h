/* The record's part for moments and growth. */
#pragma once

#include "stats/record/row.h"

enum {
    HOLDINGS_IN_PAGE = 32,
    MAX_HOLDINGS = 1024,
    MAX_SAMPLED_HOLDINGS = 32,
    TREND_WINDOWS = 24,
};

/* The largest holders at some moment. */
struct stored_moment {
    uint32_t is_kept; /* written last */
    uint32_t kind;    /* enum moment_kind */
    uint32_t holding_count;
    uint32_t sampled_count;
    int64_t number; /* of an epoch, or the row of a phase */
    int64_t time_ns;
    int64_t until_ns;
    int64_t stands_for_ns; /* a MOMENT_TIME: the time since the one before */
    int64_t high_bytes;    /* the footprint that it was kept for */
    int64_t live_bytes;    /* the sum of all accounts */
    /* What samples showed of the whole stacks behind its holders. */
    struct sampled_holding {
        uint32_t stack; /* links */
        uint32_t holder;
        int64_t sampled_bytes;
        int64_t implied_bytes;
    } sampled[MAX_SAMPLED_HOLDINGS];
    uint32_t pages[MAX_HOLDINGS / HOLDINGS_IN_PAGE]; /* links; they stay with the row */
};

/* A moment's holdings are in the order of their holders. */
struct holdings_page {
    struct stored_holding {
        uint32_t holder; /* a link */
        int64_t bytes;
    } holdings[HOLDINGS_IN_PAGE];
};

/* Balances remember one moment, the latest mark, and each mark has a peak_number. Every new peak of
 * the process is marked. Once what was live then has been set aside in the origins and shares,
 * lesser highs can be marked too. */
struct marks {
    CACHE_LINE int64_t set_aside_bytes; /* shared, as are the next five; the peak, if that is so */
    int64_t bar_bytes;                  /* a lesser high is marked if it is above this */
    int64_t lesser_bytes;               /* the one that is marked, or 0 */
    int64_t lesser_time_ns;
    int64_t low_bytes;         /* the least footprint since a peak was last considered */
    int64_t spent_until_ns;    /* censuses so far have used up the time until then */
    int64_t valley_bytes;      /* the least footprint since latest_peak */
    int64_t latest_peak;       /* a link to a moment */
    int64_t lowest_peak_bytes; /* that is kept; 0 while there is room for more */
    int64_t claimed_number;    /* the latest mark that the phases have been told of */
    int64_t doubted_number;    /* the latest whose census did not add up */
};

/* The run so far in windows of one length, which doubles when they are used up. */
struct trend_windows {
    int64_t length_ns;
    int64_t next_census_ns;
    int64_t latest_moment_ns;
    int64_t first_census_ns[TREND_WINDOWS]; /* 0 in a window that had none */
};
