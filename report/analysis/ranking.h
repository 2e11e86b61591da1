/* Call sites, grouped and put in order. */
#pragma once

#include "report/analysis/blame.h"

/* The sites that share a function, a stack or a module. */
struct site_group {
    uint64_t key;
    struct site_figures figures;
    GPtrArray *sites; /* at least one */
};

/* Stacks that differ only in their lines are one in a diff, and apart in a report. */
enum line_rule { LINES_MATTER, LINES_IGNORED };

/* Returns site_groups, in the order of their first sites. They point into the blame. */
GPtrArray *site_groups_new(const struct blame *blame, enum site_grouping grouping,
                           enum line_rule lines);

/* Largest first. Ties go by the other metrics, then by name. */
void site_groups_sort(GPtrArray *groups, enum metric metric);

/* The blamed frame of the group's first site. */
const struct frame *site_group_frame(const struct site_group *group);

/* A frame on a group's main path, and how much of the group came that way. */
struct trace_step {
    const struct frame *frame;
    int64_t value;
    bool distant;   /* unnamed frames were left out before it */
    bool estimated; /* the value is */
};

/* Returns at least one trace_step: the line that has most of the metric, then the caller that has
 * most of that, and so on. The options say how far. */
GArray *site_group_trace(const struct site_group *group, enum metric metric,
                         const struct site_options *options);

/* The same by how much more it has than `other`, which is the same code in another profile, or
 * NULL. Each step's value is that difference. */
GArray *site_group_trace_beyond(const struct site_group *group, const struct site_group *other,
                                enum metric metric, const struct site_options *options);

/* Fills in the few holders that a summary shows, in `scratch`. Reads the options' overrulings and
 * own_only. */
void holders_find(struct process *process, const struct site_options *options,
                  struct scratch *scratch);

/* The same for the first pinner of each process in which that matters. */
void first_pinners_find(const struct profile *profile, const struct site_options *options,
                        struct scratch *scratch);

/* And for the holders of mapped memory, where a summary would show them. */
void mapped_holders_find(const struct profile *profile, const struct site_options *options,
                         struct scratch *scratch);
