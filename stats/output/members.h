/* Who of a run is still there, and who has left a record behind, as the registry shows it. */
#pragma once

#include "stats/output/staging.h"

/* Whether a process of the run is going to leave it by run_leave. Those that `index` has seen leave
 * do not count, nor does the caller. `index` may be NULL. */
bool run_has_members(const struct run *run, const struct run_index *index);

/* Notes in a locked index that the caller has left. */
void run_note_leaving(struct run_index *index);

/* A run leaves this many records of ended processes for `heaptally report PID`, or a few more. */
enum { KEPT_RECORDS = 64 };

/* Turns a user's records of ended descendants into profiles, past the first `kept`, and at most
 * `most`. Returns how many. */
int run_save_records(struct staging *staging, uid_t user, int kept, int most);
