/* A time namespace shifts the clocks of those inside it, and the start times that they read in
 * /proc. Whatever passes between processes is therefore in the host's time. */
#pragma once

#include "stats/basics.h"

/* How far the caller's clocks are ahead of the host's. */
struct time_shift {
    int64_t monotonic_ns;
    int64_t boot_ns;
};

/* Zeroes where /proc does not say. Safe in a signal handler. */
struct time_shift time_shift_read(void);

/* The host's CLOCK_MONOTONIC. */
int64_t host_monotonic_ns(void);

/* For a start time that the caller has read in /proc. A shift that is no whole number of ticks can
 * make it one too high. */
int64_t host_ticks(int64_t ticks);
