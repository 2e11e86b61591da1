/* The private copy of jemalloc, linked in under the names that jemalloc.syms gives it. */
#pragma once

#include "interpose/heap/allocator.h"

void *jemalloc_malloc(size_t size);
void *jemalloc_mallocx(size_t size, int flags);
void *jemalloc_rallocx(void *block, size_t size, int flags);
void jemalloc_free(void *block);
void jemalloc_sdallocx(void *block, size_t size, int flags);
size_t jemalloc_malloc_usable_size(void *block);
int jemalloc_mallctl(const char *name, void *old_value, size_t *old_bytes, void *new_value,
                     size_t new_bytes);

/* Starts it, and makes `native` its description. False, with nothing changed, if that fails. */
bool jemalloc_take_over(struct allocator *native);
