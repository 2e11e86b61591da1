#include "report/check/verdict.h"

#include "report/analysis/change.h"

char *verdict_headline(const struct verdict *verdict)
{
    if (verdict->problem)
        return g_strdup_printf("%s was not checked: %s", verdict->program, verdict->problem);
    g_autofree char *runs = g_strdup_printf("%d run%s", verdict->runs, plural(verdict->runs));
    int failing = findings_failing(verdict->findings);
    if (failing)
        return g_strdup_printf("%s failed the check: %d finding%s in %s", verdict->program, failing,
                               plural(failing), runs);
    if (verdict->baseline_action == BASELINE_UNTOUCHED)
        return g_strdup_printf("%s passed the check: %u limit%s in %s", verdict->program,
                               verdict->findings->len, plural(verdict->findings->len), runs);
    g_autofree char *path = printable(verdict->baseline_path);
    return g_strdup_printf(verdict->baseline_action == BASELINE_WRITTEN
                               ? "recorded %s in %s, from %s"
                               : "%s is as recorded in %s, after %s",
                           verdict->program, path, runs);
}

char *verdict_advice(const struct verdict *verdict)
{
    if (!verdict->update_command)
        return NULL;
    const char *purpose = verdict->status ? "accept the change" : "tighten the baseline";
    if (verdict->show_arguments)
        return g_strdup_printf("To %s, run: %s", purpose, verdict->update_command);
    return g_strdup_printf("To %s, run the same check with --update.", purpose);
}

const char *finding_metric_title(const struct finding *finding)
{
    if (finding->metric == METRIC_PEAK && finding->scope->kind >= SCOPE_PHASE)
        return "peak rise";
    if (finding->metric == METRIC_LIVE && finding->scope->kind == SCOPE_TASK)
        return "net growth";
    return metric_rows[finding->metric].phrase;
}

static struct figure as_change(enum metric metric, int64_t from, int64_t to)
{
    enum { MOST_FACTOR = 100 };
    if (from == to)
        return (struct figure){"0%"};
    if (to / MOST_FACTOR >= from)
        return as_metric_change(metric, to - from);
    struct figure figure;
    double percent = 100 * (double)(to - from) / (double)from;
    g_snprintf(figure.text, sizeof figure.text, "%+.*f%%", ABS(percent) < 100 ? 1 : 0, percent);
    return figure;
}

/* The end of the recorded range that the value is beyond, or else the value itself. */
static int64_t nearest_recorded(const struct finding *finding)
{
    return CLAMP(finding->value, finding->recorded.low, finding->recorded.high);
}

struct figure finding_recorded(const struct finding *finding)
{
    return finding->from_baseline ? as_metric(finding->metric, nearest_recorded(finding))
                                  : (struct figure){""};
}

struct figure finding_change(const struct finding *finding)
{
    return finding->from_baseline
               ? as_change(finding->metric, nearest_recorded(finding), finding->value)
               : (struct figure){""};
}

const char *finding_result(const struct finding *finding)
{
    static const char *const results[OUTCOMES] = {[OUTCOME_PASSED] = "ok",
                                                  [OUTCOME_IMPROVED] = "improved",
                                                  [OUTCOME_UNCONFIRMED] = "unsure",
                                                  [OUTCOME_GREW] = "grew",
                                                  [OUTCOME_OVER_BUDGET] = "over budget",
                                                  [OUTCOME_APPEARED] = "appeared",
                                                  [OUTCOME_VANISHED] = "vanished"};
    return results[finding->outcome];
}

static char *budget_predicate(const struct finding *finding)
{
    enum metric metric = finding->metric;
    struct figure value = as_metric(metric, finding->value);
    if (!finding->budget_line)
        return g_strdup_printf("%s, where none is allowed", value.text);
    int64_t distance = ABS(finding->value - finding->limit);
    return g_strdup_printf("%s, which is %s %s the budget of %s on line %d", value.text,
                           as_metric(metric, distance).text,
                           finding_fails(finding) ? "over" : "under",
                           as_metric(metric, finding->limit).text, finding->budget_line);
}

char *finding_sentence(const struct finding *finding)
{
    g_autofree char *title = scope_title(finding->scope);
    if (!finding_has_figures(finding))
        return g_strdup_printf(finding->outcome == OUTCOME_APPEARED
                                   ? "%s appeared: it is not in the baseline"
                                   : "%s vanished: it is in the baseline, but did not run",
                               title);
    enum metric metric = finding->metric;
    if (!finding->from_baseline) {
        g_autofree char *predicate = budget_predicate(finding);
        return g_strdup_printf("%s: %s %s", title, finding_metric_title(finding), predicate);
    }
    if (finding->outcome == OUTCOME_PASSED)
        return g_strdup_printf(
            "%s: %s %s, within the limit of %s", title, finding_metric_title(finding),
            as_metric(metric, finding->value).text, as_metric(metric, finding->limit).text);
    return g_strdup_printf("%s: %s went from %s to %s (%s); the limit is %s", title,
                           finding_metric_title(finding), finding_recorded(finding).text,
                           as_metric(metric, finding->value).text, finding_change(finding).text,
                           as_metric(metric, finding->limit).text);
}

char *finding_reach(const struct finding *finding)
{
    g_autofree char *title = scope_title(finding->scope);
    enum metric metric = finding->metric;
    struct range range = finding->recorded;
    return g_strdup_printf("%s: %s varies from %s to %s, so only growth beyond %s is sure to be "
                           "caught",
                           title, finding_metric_title(finding), as_metric(metric, range.low).text,
                           as_metric(metric, range.high).text,
                           as_change(metric, range.low, finding->limit).text);
}

char *culprit_sentence(const struct culprit *culprit)
{
    enum metric metric = culprit->metric;
    struct figure amount = (culprit->grew ? as_metric_change : as_metric)(metric, culprit->amount);
    GString *text = g_string_new(culprit->old_is_at_most ? "at least " : "");
    g_string_append_printf(text, "%s %s in %s", amount.text, metric_rows[metric].site.suffix,
                           culprit->function);
    if (*culprit->place)
        g_string_append_printf(text, " (%s)", culprit->place);
    if (*culprit->caller)
        g_string_append_printf(text, ", %s from %s",
                               culprit->has_other_callers ? "mostly" : "called", culprit->caller);
    return g_string_free(text, FALSE);
}

char *finding_story(const struct finding *finding)
{
    g_autofree char *sentence = finding_sentence(finding);
    GString *story = g_string_new(sentence);
    FOR_EACH_CULPRIT (culprit, finding) {
        g_autofree char *line = culprit_sentence(culprit);
        g_string_append_printf(story, "\n%s", line);
    }
    return g_string_free(story, FALSE);
}
