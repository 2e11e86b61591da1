/* A sorted GArray of address ranges, to find what an address belongs to. */
#pragma once

#include "stats/sort.h"

#include <glib.h>

struct code_range {
    uint64_t start; /* first, for by_address */
    uint64_t end;
    const void *owner;
};

/* One function's name has one address in a whole visit, and lasts as long as its binary. */
typedef void code_visitor(void *context, const char *function, uint64_t start, uint64_t end);

GArray *code_ranges_new(void);

/* Leaves out an empty range, and one at 0, where the linker puts code that it discarded. */
void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *owner);

/* Call it between adding and finding. */
void code_ranges_sort(GArray *ranges);

/* The last range that starts at or before `address`, if it holds it; otherwise NULL. */
const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address);
