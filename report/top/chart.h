/* The heap over time, with its peak. Each chart's last row is its axis. */
#pragma once

#include "report/top/canvas.h"
#include "stats/profile/profile.h"

/* From the process's start, and from zero, with the RSS and mapped memory. `marked` may be NULL. */
void chart_draw_life(const struct process *process, const struct moment_row *marked,
                     struct band band);

/* A column for each of the latest readings, an array of struct timeline_point, scaled to their
 * range. */
void chart_draw_recent(const GArray *readings, int64_t peak_bytes, struct band band);
