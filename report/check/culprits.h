/* The functions behind a failure. */
#pragma once

#include "report/check/findings.h"
#include "report/check/measure.h"

struct culprit {
    char *function;     /* or, for RSS, a kind of memory */
    enum metric metric; /* not always the finding's: call sites know no phase's rise */
    int64_t value;
    bool grew;           /* otherwise it is merely among the largest */
    int64_t old;         /* if it grew */
    int64_t amount;      /* what it explains: its growth, or else its value */
    bool old_is_at_most; /* the baseline does not list it */
    char *place;         /* "parse.c:12", a module, or "" */
    char *file;          /* in full, or "" */
    int64_t line;        /* 0 if it is not known which grew */
    char *caller;        /* "main (main.c:40)", or "" */
    bool has_other_callers;
};

/* Gives the failing findings their culprits, from one run. `baseline` may be NULL. */
void culprits_find(GArray *findings, const struct profile *profile, const struct blames *blames,
                   const struct figures *baseline);

#define FOR_EACH_CULPRIT(each, finding) \
    FOR_EACH_ITEM (const struct culprit, each, (finding)->culprits)
