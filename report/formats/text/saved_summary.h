/* What `snapshot` and `detach` print when they have saved a profile. */
#pragma once

#include "report/errors.h"
#include "stats/profile/profile.h"

/* The path goes to stdout, and the summary to stderr. */
bool tell_of_saved(struct process *process, const char *path, bool with_summary,
                   struct scratch *scratch, GError **error);
