/* The end of a run: its staged profiles go to the output folder, and the staging folder goes.
 *
 * The last process to leave does that. If it is killed, or cannot, the next to look does.
 */
#pragma once

#include "stats/output/staging.h"

struct publication {
    bool is_waiting;                  /* for other processes of the run */
    int error;                        /* why the output folder did not take them all, or 0 */
    char elsewhere[SPARE_PATH_BYTES]; /* in either case, where they are */
};

/* For a process that has saved its last profile. Unless it is the last, the profiles go on waiting;
 * or with `at_once`, they go now and later ones follow as they come. */
struct publication run_leave(struct staging *staging, bool at_once);

/* Publishes this user's runs in a base that nobody is left of. */
void runs_publish_abandoned(int base);
