/* Saves profiles again once they have names, while the next ones are being named. One at a time. */
#pragma once

#include "stats/profile/profile.h"

#include <glib.h>

typedef struct rewriter Rewriter;

/* For at most so many files. */
Rewriter *rewriter_new(size_t files);

/* What the process points to must not change until rewriter_finish. A file that cannot be replaced
 * is still whole, and `report` can name its sites. */
void rewriter_add(Rewriter *rewriter, const char *path, const struct process *process);

/* Waits until all are saved, and frees it. */
void rewriter_finish(Rewriter *rewriter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewriter, rewriter_finish)
