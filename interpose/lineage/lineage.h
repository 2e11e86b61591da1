/* Where a process stands in a profiled tree, found without touching the environment.
 *
 * A new image looks for a record under its own pid, left by the image before it, and then for its
 * ancestors' records. With none it is a root: the process that the user started.
 */
#pragma once

#include "interpose/platform/linkage.h"
#include "stats/record/layout.h"

INTERNAL extern struct lineage lineage;

/* Fills in `lineage`, at boot. */
void lineage_find(const struct process_id *id, pid_t ppid);

/* For when shared memory cannot be used, so that a parent may have no record to be found by. Its
 * environment still shows that this process is not a root. */
void lineage_ask_parent(pid_t ppid);

/* Puts `lineage` in a new record, which begins in the phase that its tree is in. */
void lineage_publish(struct record_header *header);

/* Before that record is destroyed. */
void lineage_withdraw(void);

/* Makes `lineage` that of a child of the process that it describes. */
void lineage_fork(void);

enum { NO_IMAGE = -1 }; /* as `last_image`, for a child that has counted nothing */

/* Leaves word for the next image of a process whose record it will not find. A vfork child may call
 * these. */
void lineage_leave_note(const struct process_id *id, bool is_root, int32_t last_image);
void lineage_remove_note(const struct process_id *id);

bool lineage_has_record(const struct process_id *id);

/* Whether that process is profiled, or descends from one that is. Safe in a signal handler. */
bool lineage_is_kin(pid_t pid);
