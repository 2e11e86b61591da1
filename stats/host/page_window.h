/* Which of a process's pages are in use, read some at a time. Safe in a signal handler. */
#pragma once

#include "stats/host/range.h"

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

void page_map_close(struct page_map *map);

/* Reads ahead, but not past `end`. A page that it cannot look up counts as resident. */
enum page_state page_map_state(struct page_map *map, uintptr_t address, uintptr_t end);

/* For the page that was just found resident. One that was only read is the kernel's shared page of
 * zeroes, which looks like one that is shared since a fork, and is no part of the RSS. */
bool page_map_may_be_zeroes(const struct page_map *map, uintptr_t address);
