/* For ratios and squares. Floating point would raise the exception flags of the program, or spring
 * its traps. */
#pragma once

#include "stats/basics.h"

__extension__ typedef __int128 wide;

/* Rounded down. */
static inline int64_t square_root(wide square)
{
    int64_t root = 0;
    for (int64_t bit = INT64_C(1) << (square >> 62 ? 62 : 30); bit; bit /= 2)
        if ((wide)(root + bit) * (root + bit) <= square)
            root += bit;
    return root;
}
