/* A run's staging folder, in its user's spare place. Final profiles wait there for the run's end,
 * and its file `.index` holds what the run's processes must agree on.
 *
 * The index is locked with fcntl, so a process that dies lets go. Nobody waits long for one that is
 * stopped: callers do without the index instead.
 */
#pragma once

#include "stats/output/spare.h"

enum { REMEMBERED_ENDS = 128 };

/* The start of the index. Tables follow it: see keep.c. */
struct run_index {
    uint32_t layout;
    uint32_t index_bytes;
    uint64_t registry_device; /* only who sees the same records can tell that the run has ended */
    int32_t leader_has_left;
    int32_t has_saved_records; /* some were turned into profiles, to keep their bound */
    int64_t kept_profiles;
    int64_t least_kept_weight; /* once no more are kept */
    int64_t limit_snapshots;
    int64_t sums;
    uint64_t end_count;
    uint64_t ends[REMEMBERED_ENDS]; /* the latest processes to leave, which may still be exiting */
    struct run run;
};

struct staging {
    const struct run *run;
    int folder;
    int index_fd;
    char path[SPARE_PATH_BYTES];
    struct run_index index; /* as of the last staging_lock */
};

#define STAGING_OF(of_run) ((struct staging){.run = (of_run), .folder = -1, .index_fd = -1})
#define AUTO_STAGING __attribute__((cleanup(staging_close)))

enum staging_need { STAGING_IF_THERE, STAGING_MAKE };

/* Opens the caller's staging folder for the run, and locks and reads its index. */
bool staging_lock(struct staging *staging, enum staging_need need);

/* The same for a given user's, if it is there. */
bool staging_lock_of(struct staging *staging, uid_t user);

/* Writes the index back. */
void staging_unlock(struct staging *staging);

/* Removes a locked staging folder that holds no more profiles. */
void staging_remove(struct staging *staging);

void staging_close(struct staging *staging);

/* Fills in the run with this leader's pid, number and output folder from its index, if it has one.
 * It needs little stack. */
bool staging_read_run(struct run *run);

/* For the runs that have a staging folder of this user's in a base. The index is read unlocked. */
void staging_visit(int base, uid_t user,
                   void (*visit)(void *context, const struct run_index *index, const char *path),
                   void *context);

uint64_t registry_device(void);
