/* The place for what must not, or cannot, go to the output folder: BASE/heaptally-UID, where BASE
 * is /var/tmp, /tmp or /dev/shm. TMPDIR and HOME are the program's, to list and to clean.
 *
 * Nothing in stats/output allocates or sets errno. Failures are -errno.
 */
#pragma once

#include "stats/record/registry.h"
#include "stats/record/run.h"
#include "stats/text/save.h"

enum { NO_SPARE_BASE = -1, SPARE_BASES = 3, SPARE_PATH_BYTES = 128 };

/* Settles on the first base with room that the run's output folder does not lie directly in. */
void spare_choose(struct run *run);

/* False after chroot or with a /var/tmp of one's own, where the rest of the run would not look. */
bool spare_is_in_sight(const struct run *run);

/* Opens a user's folder in a base, and gives its path. */
int spare_open(int base, uid_t user, bool create, char path[SPARE_PATH_BYTES]);

/* The same for the caller, who in a user namespace may be the run's user under another number. */
int spare_open_own(const struct run *run, bool create, char path[SPARE_PATH_BYTES]);

/* Names the folder in a base that stands in for the run's output folder. False if there is none. */
bool spare_stand_in(const struct run *run, int base, char path[SPARE_PATH_BYTES]);

/* Saves in the first stand-in that has room, and prunes snapshots there. */
bool spare_save(const struct run *run, const struct process *process, int64_t keep_snapshots,
                struct scratch *scratch, char path[PATH_MAX]);
