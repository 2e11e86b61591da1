/* How long calls spend inside the allocator, from a sample of them. */
#pragma once

#include "stats/record/record.h"

/* One call in this many is timed, on average. */
enum { CALLS_PER_PAUSE_SAMPLE = 1024 };

/* Any thread may call this. The duration is net of the clock's own cost. */
void pause_note(struct record *record, enum pause_call call, size_t size, int64_t duration_ns);

bool pauses_collect(const struct record *copy, struct scratch *scratch, struct process *process);
