/* From the profile of one run to the figures that are gated. */
#pragma once

#include "report/analysis/blame.h"
#include "report/check/figures.h"

/* The sites of a profile's heap, and of what it mapped. */
typedef struct blames {
    struct blame *heap;
    struct blame *mapped;
} Blames;

struct blames *blames_new(const struct profile *profile, struct site_options options);
void blames_free(struct blames *blames);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blames, blames_free)

/* Counts and live bytes are summed over processes. A peak is the largest process's, without what
 * it inherited, and with its error bound added. A phase's or a task's is its rise.
 *
 * Given the profile's `blames`, which may be NULL, the command, its programs and its phases also
 * get their functions, where every stack was taken. The first two get those that mapped memory, and
 * the kinds of memory in their RSS. */
struct figures *figures_measure(const struct profile *profile, const struct blames *blames,
                                bool scanned);

/* The name under which a site counts, which is the same in the next build. The caller frees it. */
char *site_function(const struct site *site);

/* Whether a site counts in a scope. */
bool site_is_in(const struct site *site, const struct scope *scope);
