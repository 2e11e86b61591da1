/* Bringing in the heap calls that preloading alone would miss. */
#pragma once

#include "interpose/loader/objects.h"

/* Call once the allocator is chosen. */
void capture_heap_calls(const struct objects *objects);
