/* Which of this process's pages are in use, and what they hold. Safe in a signal handler, and while
 * other threads map and unmap. */
#pragma once

#include "interpose/platform/range.h"

enum page_state { PAGE_UNUSED, PAGE_SWAPPED, PAGE_RESIDENT };

enum { PAGES_AT_ONCE = 512 };

/* A window on the page tables. A copy made before the first lookup is a second one. */
struct page_map {
    bool is_usable;
    int fd; /* of /proc's pagemap; negative if the process may not open that, as after setuid */
    uintptr_t first_page;
    size_t count;
    uint64_t entries[PAGES_AT_ONCE];
};

void page_map_open(struct page_map *map);
void page_map_close(struct page_map *map);

/* Reads ahead, but not past `end`. A page that it cannot look up counts as resident. */
enum page_state page_map_state(struct page_map *map, uintptr_t address, uintptr_t end);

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
