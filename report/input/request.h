/* Asking things of a running process. It takes no part, so it may be idle or stopped. */
#pragma once

#include "report/input/load.h"
#include "report/input/records.h"

/* Finds the running process that a command's argument names. Returns 0, or else an exit status
 * after saying what is wrong. */
int request_find_target(const char *pid_text, struct found_record *record);

/* The same for it and its descendants, of which it names those that have no record. `*tree` becomes
 * an array of struct found_record. */
int request_find_tree(const char *pid_text, pid_t *root, GArray **tree);

/* Ends the phase of the last such request, and begins this one unless it is "". If it
 * `is_for_tree`, the processes that it starts from now on begin in that phase. */
bool request_phase(const struct found_record *record, const char *name, bool is_for_tree,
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

/* Closes the epoch, and reads the process. */
bool snapshot_take(const struct found_record *record, const char *label, struct scratch *scratch,
                   struct recovered *found, GError **error);

/* Names its sites, and saves it under a numbered name; in `fallback` if the process's own folder is
 * wanted but is not one for us to write in. */
bool snapshot_save(const struct found_record *record, const struct snapshot_plan *plan,
                   const char *fallback, struct recovered *found, struct scratch *scratch,
                   char path[PATH_MAX], GError **error);

/* Closes the epoch, and saves a profile with symbols. */
bool request_snapshot(const struct found_record *record, const struct snapshot_plan *plan,
                      struct scratch *scratch, struct snapshot *snapshot, GError **error);
