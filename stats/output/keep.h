/* The bound on a run's profiles. It keeps its root's, and the heaviest `keep_profiles` of the rest.
 * The others are added into one profile for each program, NAME-others.PID.json.
 */
#pragma once

#include "stats/output/digest.h"
#include "stats/output/staging.h"

/* Saves a final profile, or adds it to the sums. It goes to the staging folder while the run is
 * staged, or if the output folder cannot be written. Returns 0 and the path, which is "" if there
 * is no file of its own; or why the output folder failed. */
int profile_keep(struct staging *staging, const struct process *process, bool is_root,
                 struct scratch *scratch, char path[PATH_MAX]);

/* Undoes that, for an exec that has failed. */
void profile_take_back(struct staging *staging, const struct digest *digest, bool is_root,
                       struct scratch *scratch);

/* Whether one more of the root's descendants may save a snapshot because it met a limit. */
bool limit_snapshot_is_kept(struct staging *staging);
