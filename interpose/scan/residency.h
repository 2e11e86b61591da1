/* Splitting resident memory into parts. It runs in a dump, and so holds up one thread. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

enum residency_occasion { RESIDENCY_AT_EXIT, RESIDENCY_IN_SNAPSHOT };

/* Fills in process->residency, unless that is not worth the time or cannot be done, and under
 * glibc's allocator also memory.mapped_bytes. The totals and memory.rss_bytes are just collected.
 */
void residency_measure(struct process *process, enum residency_occasion occasion,
                       struct scratch *scratch);
