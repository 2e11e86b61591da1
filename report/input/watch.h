/* Following one process, through exec and to its end. This only ever reads. */
#pragma once

#include "report/input/records.h"

/* Per second, since the reading before; in the first reading, since the start. */
struct rates {
    int64_t allocations;
    int64_t frees;
    int64_t allocated_bytes;
};

/* Starts as {.record = ...}. The rest is valid once a reading has succeeded. */
struct watch {
    struct found_record record;
    bool finds_pinners; /* in a reading of the whole, which then walks the process's pages */
    struct process process;
    struct rates rates;
    int64_t readings; /* of this image: it is 1 again after exec */
    bool ended;       /* the figures will not change again */
    bool has_sites;   /* the latest reading was of the whole */
    const char *output_folder;
    struct scratch scratch; /* holds the figures; its owner releases it */
};

/* Brings the figures up to date. A failure leaves the last ones in place. */
bool watch_read(struct watch *watch, enum record_part part, GError **error);

/* Rounded, and never negative. */
int64_t per_second(int64_t amount, int64_t ns);
