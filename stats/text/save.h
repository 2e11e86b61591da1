/* Saving a process's profile in an output folder. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"
#include "stats/text/writer.h"

#include <limits.h>

/* Makes the folder if need be, and writes NAME.PID.json, or NAME.PID.snapshot-N.json, readable by
 * its owner only. The file appears whole or not at all, and replaces none: a name that is taken
 * gives way to another. Returns 0 and the file's path, or -errno. */
int profile_save(const char *folder, const struct process *process, struct scratch *scratch,
                 char path[PATH_MAX]);

/* Each of these two is false if the folder has no profile of that process. */
bool profile_replace(const char *folder, const struct process *process, struct scratch *scratch);

/* The same for a file whose name is known. */
void profile_replace_named(const char *folder, const char *name, const struct process *process,
                           struct scratch *scratch);
bool profile_remove(const char *folder, const struct process *process);

/* Moves a final profile from an open folder, as profile_save would write it. Returns 0 or -errno.
 */
int profile_move(int from, const char *name, const char *folder);

/* Removes this process's snapshots other than the newest `keep`. */
void snapshots_prune(const char *folder, const struct process *newest, int64_t keep);

/* mkdir -p, with new folders private to their owner. Uses `spare` as room. Returns 0 or -errno. */
int folder_make(const char *folder, char spare[PATH_MAX]);

/* Writes the name of the default output folder, heaptally.PROGRAM.PID. */
void write_folder_name(struct writer *out, const char *program, int64_t pid);
