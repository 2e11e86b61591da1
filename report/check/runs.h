/* Running the command again and again, the same way each time. */
#pragma once

#include "report/analysis/phase_server.h"
#include "report/check/measure.h"
#include "report/launch/launch.h"

struct runs_plan {
    char **command;
    const char *prepare; /* a shell command, or NULL */
    struct repeated_text ignored;
    struct site_options sites;
    GPtrArray *suppressions;
    struct repeated_text phase_patterns;
    bool clean_environment;
    bool scanned;        /* for leaks */
    bool with_functions; /* in the figures of every run */
};

struct runs {
    const struct runs_plan *plan;
    int count;
    struct figures *figures;     /* the ranges over all of them; NULL before the first */
    struct phase_server *phases; /* NULL before the first */
    bool is_wrong_call;          /* a pattern matched nothing */
    struct launch latest;        /* zeroed before the first */

    GPtrArray *notes;   /* sentences on how the figures fall short */
    GArray *work;       /* a struct work for each run */
    off_t input_offset; /* where each run starts to read stdin, or -1 if it cannot be rewound */
};

struct runs *runs_new(const struct runs_plan *plan);
void runs_free(struct runs *runs);

/* Runs the command once more. Fails if that gave no figures to judge, or did other work. */
bool runs_add(struct runs *runs, GError **error);

/* The latest run's call sites, with names. The caller frees them. */
struct blames *runs_blames(struct runs *runs);

/* Saves the latest run's profiles in `folder`, or in heaptally.PROGRAM.PID if that is NULL. Returns
 * the folder, or NULL after adding a note. */
char *runs_keep(struct runs *runs, const char *folder);
