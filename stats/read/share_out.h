/* Dividing a site's exact figures among the whole stacks that its samples have shown.
 *
 * A sampled block counts under its own stack. The rest of the site is shared in proportion to what
 * the samples stand for, and goes to the first stack if they stand for nothing. The shares add up
 * to the site exactly. The arithmetic is in integers: the program's floating-point flags are its
 * own.
 */
#pragma once

#include "stats/basics.h"

/* The figures that are shared out. Allocated is live plus freed, so no share holds more than it
 * got. */
enum shared_figure {
    LIVE_BLOCKS,
    LIVE_BYTES,
    FREED_BLOCKS,
    FREED_BYTES,
    AT_PEAK_BYTES,
    TEMPORARIES,
    SHARED_FIGURES
};

/* One stack's portion of a site. Nothing is negative, and no sum over a site overflows. */
struct portion {
    uint32_t stack;
    int64_t short_lived_bytes; /* only ever an estimate, so not shared out */
    int64_t sampled[SHARED_FIGURES];
    int64_t implied[SHARED_FIGURES];

    /* Filled in. */
    int64_t share[SHARED_FIGURES];
    int64_t error[SHARED_FIGURES]; /* one standard error */
};

/* `sample_bytes` is the mean distance between samples. Returns whether every block was sampled. */
bool share_out(const int64_t site[SHARED_FIGURES], struct portion *portions, size_t count,
               int64_t sample_bytes);
