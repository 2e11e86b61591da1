/* Running a command under the shim. */
#pragma once

#include "report/launch/launch.h"

/* Waits for the command, but not for its descendants, and passes signals on to it meanwhile.
 * False if it could not be started. Either way `launch` is filled in, and must be cleared. */
bool launch_run(const struct launch_plan *plan, struct launch *launch, GError **error);
