/* The result of a check: the one input of all its reports, and the words that they share. */
#pragma once

#include "report/check/culprits.h"
#include "stats/text/style.h"

/* Also the exit status. */
enum check_status { CHECK_PASSED, CHECK_FAILED, CHECK_WRONG_CALL, CHECK_NOT_MEASURED };

enum baseline_action { BASELINE_UNTOUCHED, BASELINE_WRITTEN, BASELINE_UNCHANGED };

/* Its text is printable, apart from the paths. */
struct verdict {
    enum check_status status;
    char *program;
    char *problem; /* why nothing was judged, or NULL */
    int runs;
    GArray *findings;
    GPtrArray *notes;
    const char *baseline_path; /* or NULL */
    enum baseline_action baseline_action;
    char *kept_folder; /* or NULL */
    /* The command line that records the change, or NULL if that would not help. */
    const char *update_command;
    bool show_arguments; /* reports other than the text may quote it */
};

/* Each function that returns `char *` leaves it to the caller to free. */

/* "app failed the check: 2 regressions" */
char *verdict_headline(const struct verdict *verdict);

/* How to accept a failure or tighten the baseline, for a report that is shared; or NULL. */
char *verdict_advice(const struct verdict *verdict);

/* "peak rise" for a phase's peak. */
const char *finding_metric_title(const struct finding *finding);

/* The part of the recorded range that is nearest to the value, or "" without a baseline. */
struct figure finding_recorded(const struct finding *finding);

/* "+3.0%", or "" without a baseline. */
struct figure finding_change(const struct finding *finding);

/* "ok", "grew", "over budget" */
const char *finding_result(const struct finding *finding);

char *finding_sentence(const struct finding *finding);

/* How large a regression an unsteady figure still catches. */
char *finding_reach(const struct finding *finding);

char *culprit_sentence(const struct culprit *culprit);

/* A finding's sentence, and on further lines those of its culprits. */
char *finding_story(const struct finding *finding);

typedef void verdict_format(struct writer *out, const struct verdict *verdict);

verdict_format verdict_write_junit;
verdict_format verdict_write_markdown;
verdict_format verdict_write_json;
verdict_format verdict_write_annotations;
verdict_format verdict_write_text;

/* GitHub drops a step's summary that is larger. */
#define MOST_SUMMARY_BYTES MIB

/* Leaves out the least of the findings to fit. False, with nothing written, if even that fails. */
bool verdict_write_markdown_within(struct writer *out, const struct verdict *verdict, size_t bytes);
