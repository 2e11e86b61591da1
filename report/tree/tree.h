/* Reports on several processes. A profile here has at least one, and no NULL text. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/style.h"

/* Less heap than this is not what anyone came to see. */
#define TRIFLE_BYTES MIB

/* The process that a profile is really about: its only one, or the last image of a process that
 * began as a small launcher, such as env or a shell. Otherwise NULL. */
struct process *sole_subject(const struct profile *profile);

/* The one with the highest peak of its own. */
struct process *largest_process(const struct profile *profile);

/* Whether all are images or snapshots of one process. */
bool is_one_process(const struct profile *profile);

enum tree_length { TREE_ONE_SCREEN, TREE_IN_FULL };

void tree_write(struct writer *out, struct text_style style, const struct profile *profile,
                enum tree_length length);

/* Ends a tree report with the command that shows its largest process. */
void tree_write_next(struct writer *out, struct text_style style, const struct profile *profile,
                     const char *saved_at);
