/* What a launch did not measure, so that it is never taken for zero. */
#pragma once

#include "report/launch/launch.h"

/* Adds a sentence to `unmeasured`, unless it is there already. */
G_GNUC_PRINTF(2, 3) void note_missing(struct launch *launch, const char *format, ...);

/* Makes the roll (stats/record/roll.h), before the command starts. Returns the registry, whose
 * descriptor keeps the roll from being swept. */
int roll_open(const struct launch *launch);

/* Removes it, notes the programs on it that left no profile, and closes the registry. */
void roll_close(struct launch *launch, int registry);

/* Removes the rolls of launchers that were killed. */
void rolls_sweep(void);

/* Notes each process whose last image left no profile, and gives the command's its true ending. */
void account_for_endings(struct launch *launch);
