/* Bringing in the heap calls that preloading alone would miss. */
#pragma once

#include "interpose/loader/objects.h"

/* A library loaded with RTLD_DEEPBIND binds straight to libc's malloc and free, and would mix two
 * heaps. So libc's own symbols are pointed at ours. */
void capture_libc(const struct objects *objects);

/* An allocator library has ways in that do not pass through malloc: its operator new, reallocarray
 * and the like, which are handed back to the runtimes, and jemalloc's mallocx family. Exporting
 * those names instead would override them, or announce jemalloc, in every program. */
void capture_allocator_library(const struct objects *objects, const struct object *library);
