/* Doing something to a process at an interval. */
#pragma once

#include "report/errors.h"

#include <sys/types.h>

/* Reads seconds, or a number and a unit: 0.5, 500ms, 2s, 5m, 1h. */
bool time_parse(const char *text, double *length_us);

/* The same, within what suits an interval. */
bool interval_parse(const char *text, int64_t *interval_us, GError **error);

struct interval {
    int64_t interval_us;
    int64_t next_us;
    int process; /* a pidfd, or -1 */
};

struct interval interval_begin(int64_t interval_us, pid_t pid);

/* Sleeps until the next turn, or until the process ends. Turns that were missed are not made up. */
void interval_wait(struct interval *interval);

void interval_end(const struct interval *interval);
