/* A line on stderr that says how far long work has come. Only a terminal gets it, and only once the
 * work has kept the user waiting. */
#pragma once

#include "stats/basics.h"

struct progress {
    const char *work;
    size_t steps;
    int64_t next_us; /* when to draw */
    bool drawn;
};

struct progress progress_begin(const char *work, size_t steps);
void progress_show(struct progress *progress, size_t steps_done);

/* Erases the line. */
void progress_end(const struct progress *progress);
