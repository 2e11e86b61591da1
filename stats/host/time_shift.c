#include "stats/host/time_shift.h"

#include "stats/host/clock.h"
#include "stats/host/procfs.h"

#include <string.h>

#define TICK_NS (10 * MILLISECOND_NS)
#define HOSTS_TIME_NAMESPACE 0xeffffffaU /* fixed by the kernel */

/* A line is a clock's name, seconds with a sign, and nanoseconds. */
static int64_t shift_of(const char *text, const char *clock)
{
    const char *field = strstr(text, clock);
    if (!field)
        return 0;
    field += strlen(clock);
    field += strspn(field, " ");
    bool is_behind = *field == '-';
    field += is_behind;
    int64_t whole_ns = digits_read(&field) * SECOND_NS;
    return (is_behind ? -whole_ns : whole_ns) + digits_read(&field);
}

struct time_shift time_shift_read(void)
{
    char text[128];
    uint32_t own = procfs_namespace(0, "ns/time");
    if (!own || own == HOSTS_TIME_NAMESPACE ||
        procfs_read(0, "../../timens_offsets", text, sizeof text) <= 0)
        return (struct time_shift){0};
    return (struct time_shift){shift_of(text, "monotonic"), shift_of(text, "boottime")};
}

int64_t host_monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC) - time_shift_read().monotonic_ns;
}

/* Unsigned, as in the kernel, where a start before the namespace's zero wraps round. */
int64_t host_ticks(int64_t ticks)
{
    uint64_t start_ns = (uint64_t)ticks * TICK_NS - (uint64_t)time_shift_read().boot_ns;
    return (int64_t)((start_ns + TICK_NS - 1) / TICK_NS);
}
