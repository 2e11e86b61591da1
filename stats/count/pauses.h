/* How long calls spend inside the allocator, from the ticks among them. */
#pragma once

#include "stats/record/record.h"

/* Any thread may call this. The duration is net of the clock's own cost. */
void pause_note(struct record *record, enum pause_call call, size_t size, int64_t duration_ns);

bool pauses_collect(const struct record *copy, struct scratch *scratch, struct process *process);
