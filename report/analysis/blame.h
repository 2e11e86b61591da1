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
#include "stats/host/scratch.h"

/* A frame and its callers, out to main. Stacks of one process share their outer parts. */
struct stack {
    const struct frame *frame;
    const struct stack *caller; /* or NULL */
    const struct stack *blamed; /* the first from here outwards that is no wrapper, or NULL */
    uint64_t key;               /* of all its frames' keys: merge on it to build a call tree */
    uint64_t key_with_lines;
    int64_t depth; /* in nodes of the profile, which inlined calls share */
};

struct site {
    const struct stack *stack;      /* from the blamed frame; never NULL */
    const struct stack *full_stack; /* from the caller of the allocator */
    const struct site_row *row;
    const struct process *process;
    bool is_mapped;
    int64_t
        blame_depth; /* how many nodes, from the innermost, it took to choose the blamed frame */
};

/* The site's part in a figure that depends on the `depth` innermost nodes of its stack. This is the
 * one place that tells an exact figure from an estimate. */
struct site_figures site_figures_to(const struct site *site, int64_t depth);

/* How many nodes lead from the allocator's caller to `frame`, which is on the site's stack. */
static inline int64_t site_depth_of(const struct site *site, const struct stack *frame)
{
    return site->full_stack->depth - frame->depth + 1;
}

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
    struct scratch scratch;
} Blame;

/* Reads the options' phase, wrappers and of_mapped. The result points into the profile. */
struct blame *blame_new(const struct profile *profile, const struct site_options *options);
void blame_free(struct blame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blame, blame_free)
