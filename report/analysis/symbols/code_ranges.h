/* A sorted GArray of address ranges, to find what an address belongs to. They may overlap. */
#pragma once

#include "stats/basics.h"

#include <glib.h>

struct code_range {
    uint64_t start;
    uint64_t end;
    const void *owner;
    uint64_t reach; /* the highest end of this one and those before it */
};

/* One function's name has one address in a whole visit, and lasts as long as its binary. */
typedef void code_visitor(void *context, const char *function, uint64_t start, uint64_t end);

GArray *code_ranges_new(void);

/* Leaves out an empty range. */
void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *owner);

/* Call it between adding and finding. */
void code_ranges_sort(GArray *ranges);

/* The last range that holds `address`, or the last such before `after` unless that is NULL. */
const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address,
                                          const struct code_range *after);

#define FOR_EACH_RANGE_AT(range, ranges, address) \
    for (const struct code_range *range = NULL; (range = code_ranges_find(ranges, address, range));)
