/* Judging figures against a baseline and a budget. */
#pragma once

#include "report/check/tolerance.h"

/* Those from OUTCOME_GREW on fail the check. */
enum outcome {
    OUTCOME_PASSED,
    OUTCOME_IMPROVED,
    OUTCOME_UNCONFIRMED, /* noisy, and over its limit in too few runs to be sure */
    OUTCOME_GREW,
    OUTCOME_OVER_BUDGET,
    OUTCOME_APPEARED,
    OUTCOME_VANISHED,
    OUTCOMES
};

/* One figure against one limit, or a whole scope that came or went. */
struct finding {
    const struct scope *scope;
    enum outcome outcome;
    enum metric metric;
    int64_t value; /* the lowest of the runs against a baseline, the highest against a budget */
    int64_t limit;
    bool from_baseline;
    struct range recorded;
    bool unsteady;
    int budget_line;  /* or 0 */
    GArray *culprits; /* struct culprit, or NULL */
};

/* What to judge by. Without a limit on lost bytes in either, a scan must find none. */
struct criteria {
    const struct figures *baseline; /* or NULL */
    const GArray *budget;           /* or NULL */
    struct tolerances tolerances;
};

/* Returns the findings, narrowest scope first, or NULL if the budget names a scope that never ran.
 * They point into the figures and the baseline. Until `is_final`, noisy figures are unconfirmed. */
GArray *findings_new(const struct figures *figures, const struct criteria *criteria, bool is_final,
                     GError **error);

#define FOR_EACH_FINDING(each, findings) FOR_EACH_ITEM (struct finding, each, findings)

/* Returns pointers to them: failures first, and then by how far each is from its limit. */
GPtrArray *findings_worst_first(const GArray *findings);

bool finding_fails(const struct finding *finding);
bool finding_has_figures(const struct finding *finding);

/* How many have this outcome or a worse one. */
int findings_from(const GArray *findings, enum outcome least);
#define findings_failing(findings) findings_from(findings, OUTCOME_GREW)
