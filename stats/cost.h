#pragma once

#include "stats/basics.h"

/* The blocks born in some arena, phase, tag or site, whoever frees them and whenever. */
struct cost {
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t at_peak_bytes; /* live at the process's peak */
};

static inline void cost_add(struct cost *sum, const struct cost *part)
{
    sum->allocations += part->allocations;
    sum->allocated_bytes += part->allocated_bytes;
    sum->live_blocks += part->live_blocks;
    sum->live_bytes += part->live_bytes;
    sum->at_peak_bytes += part->at_peak_bytes;
}
