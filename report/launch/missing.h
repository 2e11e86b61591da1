/* What a launch did not measure, so that it is never taken for zero. */
#pragma once

#include "report/launch/launch.h"

/* Makes the list (stats/record/awaited.h), before the command starts. Returns the registry, whose
 * descriptor keeps the list from being swept. */
int awaited_open(const struct launch *launch);

/* Removes it, notes the programs on it that left no profile, and closes the registry. */
void awaited_close(struct launch *launch, int registry);

/* Removes the lists of launchers that were killed. */
void awaited_sweep(void);

/* Notes each process whose last image left no profile, and gives the command's its true ending. */
void account_for_endings(struct launch *launch);
