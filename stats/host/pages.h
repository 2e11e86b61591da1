/* heaptally's own memory, straight from the kernel. Safe in any thread and in signal handlers. */
#pragma once

#include "stats/basics.h"

/* From now on, asks for addresses far below `landmark`. A program may unmap a range and then map it
 * again with MAP_FIXED, sure that nobody has taken it meanwhile. */
void pages_keep_away_from(uintptr_t landmark);

/* The address to ask the kernel for, for a mapping that may grow to that size; or 0. */
uintptr_t pages_hint(size_t bytes);

/* Returns zeroed private pages, or NULL. */
void *pages_map(size_t bytes);

/* The same at a multiple of `alignment`, which is a power of two. */
void *pages_map_aligned(size_t bytes, size_t alignment);

/* For memory that is filled from its start. After pages_prefer_huge, the kernel is asked to use
 * huge pages for a large piece. */
void *pages_map_dense(size_t bytes);

/* For the command, where faults cost more than spare memory does. */
void pages_prefer_huge(void);

/* For fresh pages that will all be written. A fault costs more than its page does, and a page that
 * is read first takes two. */
void pages_fill(void *pages, size_t bytes);

void pages_unmap(void *pages, size_t bytes);

/* All that pages_visit would list. No thread may use any of it, or map more. */
void pages_unmap_all(void);

/* As pages_map_aligned, for memory that is not heaptally's own: pages_visit leaves it out. */
void *pages_map_unlisted(size_t bytes, size_t alignment);

/* Zeroes any private pages, which are whole ones of the kernel's, and gives their memory back if
 * the kernel lets it. */
void pages_clear(void *pages, size_t bytes);

/* Once the program has locked its future mappings: those made here stay out of that, since they
 * would be filled, and count against its limit. */
void pages_stay_unlocked(void);

/* Visits every mapping made here and not yet unmapped, so that heaptally's own memory can be told
 * from the program's. `visit` must not map or unmap. */
void pages_visit(void (*visit)(void *context, uintptr_t start, size_t bytes), void *context);
