#pragma once

#include "stats/host/sys.h"

#include <time.h>

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* By a real system call, so not for hot paths. */
static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec time = {0};
    SYS(clock_gettime, clock, &time);
    return timespec_ns(time);
}
