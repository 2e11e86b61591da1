#include "report/progress.h"

#include <glib.h>
#include <unistd.h>

enum { REDRAW_US = 100000 };

#define ERASE_LINE "\r\033[K"

struct progress progress_begin(const char *work, size_t steps)
{
    bool watched = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct progress){.work = work,
                             .steps = steps,
                             .next_us = watched ? g_get_monotonic_time() + REDRAW_US : INT64_MAX};
}

void progress_show(struct progress *progress, size_t steps_done)
{
    if (progress->next_us == INT64_MAX || g_get_monotonic_time() < progress->next_us)
        return;
    g_printerr(ERASE_LINE "%s: %zu%%", progress->work, 100 * steps_done / progress->steps);
    progress->next_us = g_get_monotonic_time() + REDRAW_US;
    progress->drawn = true;
}

void progress_end(const struct progress *progress)
{
    if (progress->drawn)
        g_printerr(ERASE_LINE);
}
