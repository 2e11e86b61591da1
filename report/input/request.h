/* Asking things of a running process. It takes no part, so it may be idle or stopped. */
#pragma once

#include "report/input/load.h"
#include "report/input/records.h"

/* Finds the running process that a command's argument names. Returns 0, or else an exit status
 * after saying what is wrong. */
int request_find_target(const char *pid_text, struct found_record *record);

/* REQUEST_PHASE ends the phase of the last such request, and begins this one unless it is "". */
bool request_send(const struct found_record *record, enum request_kind kind, const char *name,
                  GError **error);

struct snapshot_plan {
    const char *label;  /* or NULL */
    const char *file;   /* "-" is stdout; NULL gives it a numbered name in `folder` */
    const char *folder; /* NULL is the process's own */
    int64_t keep;       /* how many numbered files stay; 0 is the process's own setting */
    bool (*name_sites)(struct process *process, pid_t pid, struct scratch *scratch);
};

struct snapshot {
    struct process process;
    char path[PATH_MAX];
};

/* Closes the epoch, and saves a profile with symbols. */
bool request_snapshot(const struct found_record *record, const struct snapshot_plan *plan,
                      struct scratch *scratch, struct snapshot *snapshot, GError **error);
