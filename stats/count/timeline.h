/* The timeline: at most MAX_POINTS points, each with the highest footprint of its interval.
 *
 * Intervals lie on a grid. When the table fills, the grid doubles and neighbours merge. A stretch
 * with no news is one flat point, however long. Callers hold the record's lock.
 */
#pragma once

#include "stats/count/footprint.h"

#define FIRST_POINT_NS (100 * MICROSECOND_NS)

/* The footprint at some time. */
struct moment {
    int64_t time_ns;
    struct level level;
};

/* Ends the open point if its time is up. The level must be the one from before the call that is
 * being counted, since it is taken to have held through any stretch with no news. */
void timeline_advance(struct record *record, struct moment now);

/* Ends the open point at once. */
void timeline_end_point(struct record *record, struct moment now);

/* Whether the latest reading of RSS is old enough for another. This needs no lock. */
bool timeline_rss_is_due(const struct record *record, int64_t time_ns);
void timeline_read_rss(struct record *record, int64_t time_ns);
