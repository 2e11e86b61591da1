/* Each site's floor: the least that it held at any census, in each of a few windows of the run. A
 * leak's floor rises, whatever comes and goes above it. stats/read/growth.h judges them. */
#pragma once

#include "stats/count/census.h"

/* Enters a census of the present, just taken, of a heap that has been so since `time_ns`. The
 * caller holds the record's lock. */
void trends_add_census(struct record *record, int64_t time_ns);
