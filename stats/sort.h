#pragma once

#include "stats/basics.h"

/* qsort without its call to malloc: in place, O(n log n), not stable, safe in a signal handler. */
void sort_rows(void *rows, size_t count, size_t row_bytes,
               int (*compare)(const void *a, const void *b));

#define LIST_SORT(list, compare) sort_rows((list).rows, (list).count, sizeof *(list).rows, compare)

/* For comparisons that put the larger value first. */
static inline int descending(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

/* Orders rows that begin with an address, the lowest first. */
static inline int by_address(const void *a, const void *b)
{
    uintptr_t first = *(const uintptr_t *)a;
    uintptr_t second = *(const uintptr_t *)b;
    return (first > second) - (first < second);
}

/* Among rows in that order: the index of the first at or above `address`, or else `count`. */
static inline size_t first_at_or_above(const void *rows, size_t count, size_t row_bytes,
                                       uintptr_t address)
{
    size_t first = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool is_below =
            *(const uintptr_t *)((const char *)rows + (first + half) * row_bytes) < address;
        first += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return first;
}

#define FIRST_AT_OR_ABOVE(list, address) \
    first_at_or_above((list).rows, (list).count, sizeof *(list).rows, address)
