/* How long calls spend inside the allocator, from the ticks among them. */
#pragma once

#include "stats/record/record.h"

/* One call of each kind in this many is a tick, on average. */
enum { CALLS_PER_TICK = 1024 };

/* Buckets are a quarter of a doubling wide, so a percentile is within 25%. */
enum { QUARTERS = 4 };

static const int64_t pause_group_max_bytes[PAUSE_SIZE_GROUPS] = {128, SMALL_MAX_BYTES, 128 * KIB,
                                                                 ANY_SIZE_BYTES};

/* Any thread may call this. The duration is net of the clock's own cost. */
void pause_note(struct record *record, enum pause_call call, size_t size, int64_t duration_ns);
