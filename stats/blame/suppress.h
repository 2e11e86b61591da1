/* Setting lost blocks aside, as LeakSanitizer would. The command does it with all of a frame's
 * names, and the shim with those of the symbol tables. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/record/layout.h"

/* Adds those that leaks->suppressions lacks, by reference. False without memory. */
bool suppressions_add(struct leaks *leaks, const char *const *patterns, size_t count,
                      struct scratch *scratch);

/* For a process whose call sites have been named. Lost blocks with a frame that one of its
 * suppressions matches, and those that they lead to, leave their sites' lost figures for
 * leaks.suppressed_blocks and _bytes. The result can be saved, and suppressed again. */
void suppress_losses(struct process *process);

/* Moves up to that much of a row's loss, and returns what it moved. */
struct amount suppress_in_row(struct leaks *leaks, struct site_row *row, struct amount most);
