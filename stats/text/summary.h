/* The one-screen summary of a process. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/style.h"

/* `saved_at` is the profile or folder to name in the next command to try, or NULL. */
void summary_write(struct writer *out, const struct process *process, const char *saved_at,
                   struct scratch *scratch);

/* The same with nothing folded away, to head a full report. */
void summary_write_in_full(struct writer *out, const struct process *process,
                           struct scratch *scratch);
