/* The functions of --phase-at that are on one stack. A nest never changes, and is never freed. */
#pragma once

#include "stats/basics.h"

enum { MAX_NEST_DEPTH = 16 };

struct phase_nest {
    const char *name; /* of the innermost */
    const struct phase_nest *outer;
    uint32_t depth; /* from 1 */
    /* It is also further out, or as deep as a nest gets. So one further in takes its place. */
    bool is_passing;
};
