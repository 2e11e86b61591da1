#include "interpose/platform/clock.h"

#include "interpose/platform/sandbox.h"
#include "stats/host/clock.h"
#include "stats/host/sys.h"

#include <sys/resource.h>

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

int64_t clock_slowdown(void)
{
    struct rusage used = {0};
    if (SYS(getrusage, RUSAGE_SELF, &used) < 0 || used.ru_nivcsw <= used.ru_nvcsw)
        return 1;
    int64_t busy_ns = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * SECOND_NS +
                      (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * MICROSECOND_NS;
    return larger((clock_now_ns() + busy_ns / 2) / larger(busy_ns, 1), 1);
}

int64_t clock_start_ns(void)
{
    return start_ns;
}

int64_t clock_unix_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}
