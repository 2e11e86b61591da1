#include "report/input/interval.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_US (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_US (24 * G_TIME_SPAN_HOUR)

static const struct {
    const char *name;
    int64_t length_us;
} time_units[] = {
    {"", G_TIME_SPAN_SECOND},    {"ms", G_TIME_SPAN_MILLISECOND},
    {"s", G_TIME_SPAN_SECOND},   {"m", G_TIME_SPAN_MINUTE},
    {"min", G_TIME_SPAN_MINUTE}, {"h", G_TIME_SPAN_HOUR},
    {"d", G_TIME_SPAN_DAY},      {"us", 1},
};

bool time_parse(const char *text, double *length_us)
{
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(time_units) && unit != text; i++) {
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), time_units[i].name) == 0) {
            *length_us = number * (double)time_units[i].length_us;
            return true;
        }
    }
    return false;
}

bool interval_parse(const char *text, int64_t *interval_us, GError **error)
{
    double length_us;
    if (!time_parse(text, &length_us))
        return fail(error, "--interval: '%s' is not a time like 500ms, 2s, 5m or 1h", text);
    if (!(length_us >= SHORTEST_US && length_us <= LONGEST_US))
        return fail(error, "--interval: '%s' is not between 10ms and 24h", text);
    *interval_us = (int64_t)length_us;
    return true;
}

struct interval interval_begin(int64_t interval_us, pid_t pid)
{
    return (struct interval){interval_us, g_get_monotonic_time(),
                             (int)syscall(SYS_pidfd_open, pid, 0)};
}

void interval_wait(struct interval *interval)
{
    int64_t now_us = g_get_monotonic_time();
    interval->next_us = larger(interval->next_us + interval->interval_us, now_us);
    poll(&(struct pollfd){.fd = interval->process, .events = POLLIN}, 1,
         (int)((interval->next_us - now_us) / G_TIME_SPAN_MILLISECOND));
}

void interval_end(const struct interval *interval)
{
    if (interval->process >= 0)
        close(interval->process);
}
