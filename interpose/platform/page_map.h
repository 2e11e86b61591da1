/* Which of this process's pages are in use, and what they hold. Safe in a signal handler, and while
 * other threads map and unmap. */
#pragma once

#include "interpose/platform/range.h"
#include "stats/host/page_window.h"

void page_map_open(struct page_map *map);

/* A window on the page cache, for shared mappings. Their pages may hold data and yet be missing
 * from this process's tables, as after fork. It is not usable under a system call filter. */
void page_cache_open(struct page_map *cache);

/* False when in doubt: reading a page that nobody has used would make the kernel fill it. */
bool page_is_cached(struct page_map *cache, uintptr_t address, uintptr_t end);

/* False if there is no safe way to peek. One dump at a time. */
bool memory_open(void);
void memory_close(void);

/* Between those two: copies from any address, and returns false instead of faulting. */
bool memory_peek(void *copy, uintptr_t address, size_t bytes);
