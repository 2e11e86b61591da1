/* The table of moments: which row a new one takes, and which gives way when its kind is full.
 * Callers hold the record's lock. A kill at any point leaves each row whole or not kept. */
#pragma once

#include "stats/record/record.h"

enum { FALL_SHIFT = 5, LEAST_FALL_BYTES = 16 * KIB };

/* How far the footprint must fall from a high, or rise to it, for that to be a peak by itself. */
static inline int64_t separating_bytes(int64_t high_bytes)
{
    return larger(high_bytes >> FALL_SHIFT, LEAST_FALL_BYTES);
}

/* A row to fill in and pass to the functions below. NULL without memory, or in a copy that has no
 * sites. */
struct stored_moment *moment_draft(struct record *record);

/* The peak that was kept last, or NULL. */
struct stored_moment *latest_peak(const struct record *record);

/* Of a peak and a shoulder on its flank, only the higher is kept. */
void keep_peak(struct record *record, const struct stored_moment *draft);

void keep_phase_peak(struct record *record, const struct stored_moment *draft, uint32_t phase);

/* The oldest gives way. */
void keep_epoch_end(struct record *record, const struct stored_moment *draft, int64_t number);

/* The one that stands for the least time gives way, so they stay spread over the run. */
void keep_timed(struct record *record, const struct stored_moment *draft);
