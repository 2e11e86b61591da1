/* The call sites of a profile as people should see them: inlined calls spelled out, names
 * shortened, wrappers looked through. Rankings, diffs and exports all start here.
 *
 *     g_autoptr(Blame) blame = blame_new(profile, options);
 *     FOR_EACH (site, blame->sites)
 *         for (const struct stack *at = site->stack; at; at = at->caller)
 *             puts(at->frame->name);
 */
#pragma once

#include "report/analysis/frame.h"
#include "report/analysis/site_options.h"
#include "stats/blame/site.h"

/* The site's part in a figure that depends on the `depth` innermost nodes of its stack. */
struct site_figures site_figures_to(const struct site *site, int64_t depth);

/* A large profile's stacks are far from the cache, so a loop over sites asks for them this early.
 */
enum { SITES_AHEAD = 8 };

typedef struct blame {
    LIST(struct site) sites; /* of every process, in the chosen phase */
    struct site_figures total;
    bool has_stacks;      /* some process took them */
    bool sampled;         /* some process sampled them */
    bool only_sampled;    /* some process has no exact figure by site at all */
    bool estimated;       /* the figures of some whole stack are estimates */
    bool scanned;         /* some process was scanned for leaks */
    bool has_pinning;     /* some process was searched for pinners */
    bool has_residency;   /* some process read how much of its mapped sites is resident */
    int64_t sample_bytes; /* the longest mean distance between samples */
    int64_t exact_frames; /* the most of any row */
    struct profile_stacks *stacks;
    struct scratch scratch;
} Blame;

/* Most of a blame's cost is its stacks. Options that point to one of these, zeroed at first, let
 * a blame use those of the one before it, if it is of the same processes. */
typedef struct kept_stacks {
    struct profile_stacks *latest;
} KeptStacks;

void kept_stacks_clear(struct kept_stacks *kept);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeptStacks, kept_stacks_clear)

/* It still needs its scratch. */
struct stack_maker stack_maker_for(const struct overrulings *overrulings);

/* Reads the options' phase, overrulings, kept_stacks and of_mapped. The result points into the
 * profile. */
struct blame *blame_new(const struct profile *profile, const struct site_options *options);
void blame_free(struct blame *blame);

/* Two runs may use a wrapper from more or fewer places, and must still name the same holders. This
 * looks through in both what either looks through. */
void blames_agree(struct blame *one, struct blame *other);

/* The same where only the names of the other run's holders are known. */
void blame_as_before(struct blame *blame, bool (*was_holder)(const char *name, const void *context),
                     const void *context);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blame, blame_free)
