/* The system call filters of a process that is to be attached to. */
#pragma once

#include "report/attach/target.h"

/* False if one might punish it for what loading a library takes. Appends those that can be read to
 * `spelt`, for FILTERS_VARIABLE. */
bool filters_allow_visit(const struct target *target, GString *spelt, GError **error);
