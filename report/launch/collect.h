#pragma once

#include "report/launch/launch.h"

/* Once the command has ended: saves the records that its processes left, reads their profiles, and
 * notes what is missing. `older` lists the profiles that were in the folder before, or is NULL.
 * `start_ticks` is when the command began. */
void launch_collect(const struct launch_plan *plan, struct launch *launch, char **older,
                    int64_t start_ticks);
