/* Which call sites to show, and how. A zeroed struct asks for every site, by function. */
#pragma once

#include "report/analysis/site_figures.h"
#include "report/errors.h"
#include "stats/profile/profile.h"
#include "stats/settings/option.h"

enum site_grouping { GROUP_FUNCTION, GROUP_STACK, GROUP_MODULE };

/* Shell patterns for the names of functions. */
struct overrulings {
    struct repeated_text wrappers;
    struct repeated_text holders; /* these win */
};

struct site_options {
    int sort; /* 0 leaves it to the report; otherwise 1 + an enum metric */
    enum site_grouping group;
    const char *phase;   /* or NULL */
    const char *process; /* a pid, program, host or rank:N; or NULL */
    int64_t top;         /* 0 for all */
    int64_t depth;       /* frames to show; 0 for what suits the grouping */
    struct overrulings overrulings;
    struct kept_stacks *kept_stacks; /* or NULL; it goes with the overrulings: see blame.h */
    bool of_mapped;                  /* the sites of mapped memory, in place of the heap's */
    bool own_only;  /* leaves out what came through fork, as among several processes */
    bool at_moment; /* the profiles have had one chosen: see chosen_moment.h */
};

/* The rows of their options, for a struct that has them at `offset`. */
#define OVERRULING_ROWS(offset)                                                                 \
    {"wrapper", .kind = OPTION_REPEATED,                                                        \
     .field = (offset) + offsetof(struct overrulings, wrappers), .value_name = "PATTERN",       \
     .help = "Blame the callers of functions that match, such as 'pool_*'. May be repeated."},  \
    {                                                                                           \
        "holder",                                                                               \
            .kind = OPTION_REPEATED, .field = (offset) + offsetof(struct overrulings, holders), \
            .value_name = "PATTERN",                                                            \
            .help =                                                                             \
                "Blame functions that match, even if they look like wrappers. May be repeated." \
    }

extern const struct option_row site_option_rows[];

/* The metric that was asked for, by --sort or a moment, or else `usual`. */
enum metric site_options_metric(const struct site_options *options, enum metric usual);

/* Drops the processes that the options exclude. Fails if none is left, or none has the phase. */
bool profile_select(struct profile *profile, const struct site_options *options, GError **error);
