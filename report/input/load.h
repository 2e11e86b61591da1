/* Between the paths that a user names and one profile. */
#pragma once

#include "report/input/fields.h"

/* Returns the files that `paths` stand for, or NULL. A folder stands for its final profiles.
 * Both lists end with NULL. */
GStrv profile_files(char *const *paths, GError **error);

enum profile_kinds { FINAL_ONLY, WITH_SNAPSHOTS };

/* Lists a folder's profiles and those that are staged for it, sorted by name; or returns NULL. */
GStrv profiles_in(const char *folder, enum profile_kinds kinds, GError **error);

/* Reads files, folders and "-" for stdin into one profile; each has at least one process. A process
 * that several of them hold counts once. Call sites are left as they were saved. */
bool profile_load(char *const *paths, struct scratch *scratch, struct profile *profile,
                  GError **error);

/* The same, but damaged files are named and left out, and clear `is_whole`, if any other is sound.
 * A path that leads nowhere still fails. */
bool profile_load_readable(char *const *paths, struct scratch *scratch, struct profile *profile,
                           bool *is_whole, GError **error);

/* Makes a profile from an array of struct process, in order of start. */
bool profile_from_processes(GArray *processes, struct scratch *scratch, struct profile *profile,
                            GError **error);

/* Whether it is a snapshot of a process that the profile also has at a later moment. Whatever adds
 * processes up must leave those out. */
bool process_is_superseded(const struct profile *profile, const struct process *process);
void profile_drop_superseded(struct profile *profile);

/* Names a process's call sites before its profile is saved. Returns whether that changed it. */
typedef bool site_namer(struct process *process, struct scratch *scratch);

/* Writes the profile of one process, or of several, to `path`, which it may replace; "-" is stdout.
 */
bool profile_write_file(const char *path, struct process *process, GError **error);
bool profile_write_all(const char *path, const struct profile *profile, GError **error);
