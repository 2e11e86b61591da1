/* Go programs leave by a raw system call, with no chance to split their resident memory. So while a
 * command runs, that of each Go program in it is split from outside, whenever it has changed. */
#pragma once

#include "report/input/records.h"

/* With `watches_all`, so is that of every other program, to learn what its peak was made of. */
struct lookout *lookout_new(bool watches_all);
void lookout_free(struct lookout *lookout);

/* Returns how long it can be until the next call. */
int64_t lookout_look(void *lookout);

/* See report/launch/sandboxes.h. */
GArray *lookout_records(const struct lookout *lookout);

/* See report/launch/last_seen.h. */
struct observed lookout_last_seen(const struct lookout *lookout, const struct found_record *record);

/* Gives a process that was recovered from its record the last split that was made of it, if any.
 */
void lookout_complete(const struct lookout *lookout, struct process *process,
                      struct scratch *scratch);

/* Gives any process the highs that were seen of its own RSS. */
void lookout_add_highs(const struct lookout *lookout, struct process *process);
