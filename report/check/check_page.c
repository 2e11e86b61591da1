/* The data of report/formats/page/script/verdict.js. */
#include "report/check/check_page.h"

#include "report/analysis/symbols/symbols.h"
#include "report/formats/format.h"
#include "report/formats/html.h"
#include "report/formats/page/page.h"

/* Frees the text. */
static void emit_taken(struct json_writer *json, const char *key, char *text)
{
    emit_text(json, key, text);
    g_free(text);
}

static void emit_finding(struct json_writer *json, const struct finding *finding)
{
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_taken(json, "scope", scope_title(finding->scope));
    emit_text(json, "result", finding_result(finding));
    emit_flag(json, "fails", finding_fails(finding));
    if (finding_fails(finding))
        emit_taken(json, "sentence", finding_sentence(finding));
    if (finding_has_figures(finding))
        EMIT_ARRAY (json, "cells", JSON_ONE_LINE) {
            emit_text(json, NULL, finding_metric_title(finding));
            emit_text(json, NULL, finding_recorded(finding).text);
            emit_text(json, NULL, as_metric(finding->metric, finding->value).text);
            emit_text(json, NULL, finding_change(finding).text);
            emit_text(json, NULL, as_metric(finding->metric, finding->limit).text);
        }
    EMIT_ARRAY (json, "culprits", JSON_ONE_LINE)
        FOR_EACH_CULPRIT (culprit, finding) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_taken(json, "sentence", culprit_sentence(culprit));
            emit_text(json, "name", culprit->function);
            bool is_mapped = culprit->metric == METRIC_MAPPED_PEAK;
            emit_text(json, "of", is_mapped ? "mapped" : "heap");
            emit_text(json, "metric",
                      metric_rows[is_mapped ? METRIC_PEAK : culprit->metric].site.key);
            emit_close(json, '}');
        }
    emit_close(json, '}');
}

static char *command_shown(const struct check *check)
{
    if (!check->verdict.show_arguments)
        return g_strdup(check->verdict.program);
    return g_strjoinv(" ", check->plan.runs.command);
}

static void emit_verdict(struct json_writer *json, const struct check *check,
                         const GPtrArray *findings)
{
    const struct verdict *verdict = &check->verdict;
    emit_open(json, "verdict", '{', JSON_LINES);
    emit_taken(json, "command", command_shown(check));
    emit_taken(json, "headline", verdict_headline(verdict));
    emit_flag(json, "passed", verdict->status == CHECK_PASSED);
    emit_integer(json, "runs", verdict->runs);
    EMIT_ARRAY (json, "findings", JSON_LINES)
        FOR_EACH_POINTER (const struct finding, finding, findings)
            emit_finding(json, finding);
    EMIT_ARRAY (json, "notes", JSON_LINES) {
        FOR_EACH_POINTER (const struct finding, finding, findings)
            if (finding->unsteady)
                emit_taken(json, NULL, finding_reach(finding));
        FOR_EACH_POINTER (const char, note, verdict->notes)
            emit_text(json, NULL, note);
    }
    emit_taken(json, "advice", verdict_advice(verdict));
    emit_close(json, '}');
}

void check_write_page(struct writer *out, const struct check *check)
{
    g_autoptr(GPtrArray) findings = findings_worst_first(check->verdict.findings);
    const struct finding *worst = findings->len > 0 ? findings->pdata[0] : NULL;
    bool leads = worst && finding_fails(worst) && finding_has_figures(worst);
    struct site_options sites = check->plan.runs.sites;
    sites.of_mapped = leads && worst->metric == METRIC_MAPPED_PEAK;
    struct json_writer json =
        page_begin(out, check->verdict.problem ? "verdict" : "report",
                   leads && worst->metric < SITE_METRICS ? worst->metric : METRIC_PEAK);
    emit_verdict(&json, check, findings);
    if (!check->verdict.problem) {
        struct profile *profile = &check->runs->latest.profile;
        profile_resolve(profile, &check->runs->latest.scratch);
        if (!check->verdict.show_arguments)
            profile_hide_arguments(profile);
        html_emit_report(&json, profile, &sites);
    }
    page_end(&json);
}
