/* A check must never pass for want of figures. */
#pragma once

#include "report/check/findings.h"
#include "report/launch/launch.h"
#include "stats/settings/option.h"

/* Takes the programs that match a pattern out of the launch's profile, and fails unless the command
 * succeeded and every other process was counted to its end. Lesser faults are added to `notes`. */
bool launch_is_covered(struct launch *launch, const struct repeated_text *ignored, bool scanned,
                       GPtrArray *notes, GError **error);

/* Fails if some process lacks a figure that the criteria gate. */
bool criteria_are_measured(const struct criteria *criteria, const struct profile *profile,
                           GError **error);
