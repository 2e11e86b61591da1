/* The private copy of jemalloc, linked in under the names that jemalloc.syms gives it. */
#pragma once

#include "stats/basics.h"

#pragma GCC visibility push(hidden)

void *jemalloc_malloc(size_t size);
void *jemalloc_mallocx(size_t size, int flags);
void *jemalloc_rallocx(void *block, size_t size, int flags);
void jemalloc_free(void *block);
void jemalloc_sdallocx(void *block, size_t size, int flags);
size_t jemalloc_malloc_usable_size(void *block);
int jemalloc_mallctl(const char *name, void *old_value, size_t *old_bytes, void *new_value,
                     size_t new_bytes);

/* Whether the address is in memory that jemalloc has mapped. */
bool jemalloc_owns(const void *address);

/* Visits that memory without a lock, so the view may be a moment old. */
void jemalloc_visit_mappings(void (*visit)(void *context, uintptr_t start, size_t bytes),
                             void *context);

/* Tells the record how much that is. */
void jemalloc_report_mapped_bytes(void);

#pragma GCC visibility pop
