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
};

struct site {
    const struct stack *stack;      /* from the blamed frame; never NULL */
    const struct stack *full_stack; /* from the caller of the allocator */
    const struct site_row *row;
    const struct process *process;
};

typedef struct blame {
    LIST(struct site) sites; /* of every process, in the chosen phase */
    struct site_figures total;
    bool has_stacks;      /* some process took them */
    bool estimated;       /* some process sampled them */
    bool scanned;         /* some process was scanned for leaks */
    int64_t sample_bytes; /* the longest mean distance between samples */
    struct scratch scratch;
} Blame;

/* Reads the options' phase and wrappers. The result points into the profile. */
struct blame *blame_new(const struct profile *profile, const struct site_options *options);
void blame_free(struct blame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blame, blame_free)
