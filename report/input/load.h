/* From the paths that a user names to one profile. */
#pragma once

#include "report/cli/errors.h"
#include "stats/profile.h"
#include "stats/scratch.h"

/* Returns the files that `paths` stand for, or NULL. A folder stands for its final profiles.
 * Both lists end with NULL. */
GStrv profile_files(char *const *paths, GError **error);

/* Lists a folder's final profiles, which may be none, or returns NULL. */
GStrv final_profiles_in(const char *folder, GError **error);

/* Reads files, folders and "-" for stdin into one profile with at least one process. A process
 * that several of them hold counts once. Call sites are left as they were saved. */
bool profile_load(char *const *paths, struct scratch *scratch, struct profile *profile,
                  GError **error);

/* Makes a profile from an array of struct process, in order of start. */
bool profile_from_processes(GArray *processes, struct scratch *scratch, struct profile *profile,
                            GError **error);
