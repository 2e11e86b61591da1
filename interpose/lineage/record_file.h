/* This process's file in the registry.
 *
 * A user's records together take at most an eighth of shared memory, and never its last eighth.
 * Past that, or without it, the record is in private memory.
 */
#pragma once

#include "stats/record/record.h"

/* NULL without any memory. A forked child that can make no file becomes a guest in its `parent`'s.
 * Now and then it also clears out what is past keeping. */
struct record *record_file_create(const struct process_id *id, bool is_root,
                                  const struct record *parent);

/* Makes the file for a lineage note. Returns its descriptor, or -errno. */
int record_file_create_note(const struct process_id *id);

/* Whether the next image would find the record. After setuid it looks in another user's folder. */
bool record_file_is_within_reach(void);

/* Marks the record as that of an image that is being replaced, or takes that back. */
void record_file_set_replaced(bool replaced);

/* Takes the record out of readers' sight. Its memory stays usable. */
void record_file_remove(struct record *record);
