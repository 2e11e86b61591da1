/* What a launch did not measure, so that it is never taken for zero. */
#pragma once

#include "report/launch/launch.h"

/* Adds a sentence to `unmeasured`, unless it is there already. */
G_GNUC_PRINTF(2, 3) void note_missing(struct launch *launch, const char *format, ...);

/* Makes the roll (stats/roll.h), before the command starts. */
void roll_open(const struct launch *launch);

/* Removes it, and notes the programs on it that left no profile. */
void roll_close(struct launch *launch);

/* Notes each process whose last image left no profile, and gives the command's its true ending. */
void account_for_endings(struct launch *launch);
