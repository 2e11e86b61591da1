/* A whole check: reading what to judge by, running the command as often as it takes, and judging.
 *
 * Each run's profile (runs.h) is reduced to figures (measure.h). Held against a baseline and a
 * budget, those give findings, and the failing ones get their culprits. The verdict has all that
 * the reports need.
 */
#pragma once

#include "report/check/runs.h"
#include "report/check/verdict.h"

struct check_plan {
    struct runs_plan runs;
    const char *baseline_path; /* or NULL */
    const char *budget_path;   /* or NULL */
    struct repeated_text suppression_paths;
    bool update;
    int64_t most_runs; /* 0 lets the noise decide */
    struct tolerances tolerances;
    const char *folder; /* for the profile, which without one is kept only after a failure */
};

struct check {
    struct check_plan plan;
    struct figures *baseline; /* as it was read, or NULL */
    GArray *budget;
    struct runs *runs;
    struct verdict verdict; /* points into the rest */
};

/* Fills in the rest of a check that has only its plan, whatever goes wrong. */
void check_run(struct check *check);

void check_clear(struct check *check);
