/* The private copy of jemalloc, linked in under the names that jemalloc.syms gives it. */
#pragma once

#include "stats/basics.h"

void *jemalloc_malloc(size_t size);
void *jemalloc_mallocx(size_t size, int flags);
size_t jemalloc_xallocx(void *block, size_t size, size_t extra, int flags);
void jemalloc_free(void *block);
void jemalloc_sdallocx(void *block, size_t size, int flags);
size_t jemalloc_malloc_usable_size(void *block);
int jemalloc_mallctl(const char *name, void *old_value, size_t *old_bytes, void *new_value,
                     size_t new_bytes);

/* 4096 is jemalloc's number for all arenas. */
#define OF_ALL_ARENAS(prefix, suffix) prefix ".4096." suffix

static inline void jemalloc_command(const char *name)
{
    jemalloc_mallctl(name, NULL, NULL, NULL, 0);
}
