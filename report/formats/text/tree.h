/* Reports on several processes. A profile here has at least one, and no NULL text. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/text/style.h"

enum tree_length { TREE_ONE_SCREEN, TREE_IN_FULL };

void tree_write(struct writer *out, const struct profile *profile, enum tree_length length);

/* Ends a tree report with the command that shows its largest process. */
void tree_write_next(struct writer *out, const struct profile *profile, const char *saved_at);
