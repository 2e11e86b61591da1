#include "interpose/platform/clock.h"

#include "interpose/platform/sandbox.h"
#include "stats/host/clock.h"

static int64_t start_ns;

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    if (unlikely(sandbox_forbids_clock))
        clock = clock == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE : CLOCK_MONOTONIC_COARSE;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

void clock_restart(void)
{
    start_ns = read_ns(CLOCK_MONOTONIC);
}

int64_t clock_now_ns(void)
{
    return larger(read_ns(CLOCK_MONOTONIC) - start_ns, 0);
}

int64_t clock_recent_ns(void)
{
    return read_ns(CLOCK_MONOTONIC_COARSE) - start_ns;
}

int64_t clock_start_ns(void)
{
    return start_ns;
}

int64_t clock_unix_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}
