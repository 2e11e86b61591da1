/* Saving a profile, and telling the user of it. One dump at a time. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

#include <limits.h>

/* Gives the file's path, or "" and false. Only the process that the user started speaks. */
bool save_and_announce(const struct process *process, bool with_summary, struct scratch *scratch,
                       char saved_path[PATH_MAX]);
