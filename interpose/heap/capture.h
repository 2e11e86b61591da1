/* Bringing in the heap calls that preloading alone would miss. */
#pragma once

#include "interpose/loader/objects.h"

/* Call once the allocator is chosen. */
void capture_heap_calls(const struct objects *objects);

enum { MOST_SIDE_DOORS = 24 };

/* Lists the functions that an allocator library may have beside malloc, each with the runtime's own
 * version, which calls malloc, or with NULL. Returns their number. */
size_t capture_side_doors(const struct objects *objects, struct redirect doors[MOST_SIDE_DOORS]);
