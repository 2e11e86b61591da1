/* From what a user types to records. */
#pragma once

#include "report/input/records.h"

/* Finds the record of the process that `ps` shows with this pid, in a container or not, or else the
 * newest that one left behind. The pid of a `heaptally run` stands for its command. */
bool record_find(pid_t pid, struct found_record *record, GError **error);

/* Returns the records of a running process and of its descendants, parents first; or NULL.
 * `left_out`, unless NULL, gets a sentence for each descendant that has none. */
GArray *records_find_tree(pid_t root, GPtrArray *left_out, GError **error);

/* Appends the record at that path, or those of ended processes if it is a folder of shared memory.
 * Returns whether there was any. */
bool records_find_at(const char *path, GArray *records);
