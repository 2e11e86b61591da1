/* glibc's rules for alignments. */
#pragma once

#include "stats/basics.h"

/* What memalign makes of one: the next power of two, or 0 if there is none. */
size_t rounded_alignment(size_t alignment);

bool posix_memalign_refuses(size_t alignment);
bool aligned_alloc_refuses(size_t alignment);
