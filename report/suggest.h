/* "Did you mean ...?" */
#pragma once

#include "stats/basics.h"

struct suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is close enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
