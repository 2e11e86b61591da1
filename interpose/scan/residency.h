/* Splitting resident memory into parts. It runs in a dump, and so holds up one thread. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/read/collect.h"

enum residency_occasion { RESIDENCY_AT_EXIT, RESIDENCY_IN_SNAPSHOT };

/* Fills in the residency, the pinning and what is resident of the mapped sites, for a process that
 * has just been collected, unless that is not worth the time or cannot be done, and under glibc's
 * allocator also memory.mapped_bytes. */
void residency_measure(struct recovered *collected, enum residency_occasion occasion,
                       struct scratch *scratch);
