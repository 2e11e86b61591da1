/* heaptally's own memory, straight from the kernel. Safe in any thread and in signal handlers. */
#pragma once

#include "stats/basics.h"

/* Returns zeroed private pages, or NULL. */
void *pages_map(size_t bytes);

void pages_unmap(void *pages, size_t bytes);

/* Visits every mapping made here and not yet unmapped, so that heaptally's own memory can be told
 * from the program's. `visit` must not map or unmap. */
void pages_visit(void (*visit)(void *context, uintptr_t start, size_t bytes), void *context);
