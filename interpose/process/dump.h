/* Writing this process's profile and summary.
 *
 * A dump runs on a stack of its own with signals blocked, one at a time, and takes nothing from the
 * heap. So it is safe in a signal handler, on a tiny stack, and while jemalloc is locked. Unless a
 * function says otherwise, the caller is inside the shim and holds none of its locks.
 */
#pragma once

#include "stats/registry.h"

enum dump_patience {
    DUMP_WAIT,
    DUMP_OR_MERGE, /* a dump that is under way will do */
};

/* Closes the epoch and saves a snapshot. */
void dump_snapshot(const char *label, enum dump_patience patience);

enum dump_manner {
    DUMP_ORDERLY,     /* from exit(): the heap may be examined */
    DUMP_ABRUPT,      /* from _exit() or exec, perhaps in a signal handler */
    DUMP_INTERRUPTED, /* the same, and that signal came inside the shim, which may hold its locks */
};

/* Saves the final profile, once, and removes the record. If the profile cannot be saved, the record
 * stays for `heaptally run` or `heaptally report`. */
void dump_at_exit(int status, enum dump_manner manner);

/* The same before an exec. If that fails, dump_undo_exec takes the profile back. */
void dump_before_exec(const char *path, enum dump_manner manner);
void dump_undo_exec(void);

/* Saves the profile in a record that the previous image of this process left. For boot. */
void dump_previous_image(int folder, const struct registry_entry *entry);
