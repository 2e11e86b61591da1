#include "report/check/verdict.h"
#include "stats/strings.h"
#include "stats/text/json.h"

enum { VERDICT_VERSION = 1 };

static const char *const status_words[] = {
    [CHECK_PASSED] = "passed",
    [CHECK_FAILED] = "failed",
    [CHECK_WRONG_CALL] = "wrong_call",
    [CHECK_NOT_MEASURED] = "not_measured",
};

static const char *const outcome_words[OUTCOMES] = {
    [OUTCOME_PASSED] = "passed",           [OUTCOME_IMPROVED] = "improved",
    [OUTCOME_UNCONFIRMED] = "unconfirmed", [OUTCOME_GREW] = "grew",
    [OUTCOME_OVER_BUDGET] = "over_budget", [OUTCOME_APPEARED] = "appeared",
    [OUTCOME_VANISHED] = "vanished",
};

static void emit_culprit(struct json_writer *json, const struct culprit *culprit)
{
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "function", culprit->function);
    emit_text(json, "file", base_name(culprit->file));
    emit_integer(json, "line", culprit->line);
    emit_text(json, "metric", metric_rows[culprit->metric].key);
    emit_integer(json, "value", culprit->value);
    if (culprit->grew)
        emit_integer(json, culprit->old_is_at_most ? "baseline_at_most" : "baseline", culprit->old);
    emit_close(json, '}');
}

static void emit_figures(struct json_writer *json, const struct finding *finding)
{
    emit_text(json, "metric", metric_rows[finding->metric].key);
    emit_integer(json, "value", finding->value);
    emit_integer(json, "limit", finding->limit);
    if (finding->budget_line)
        emit_integer(json, "budget_line", finding->budget_line);
    if (!finding->from_baseline)
        return;
    emit_integer(json, "baseline_low", finding->recorded.low);
    emit_integer(json, "baseline_high", finding->recorded.high);
    emit_flag(json, "unsteady", finding->unsteady);
}

static void emit_finding(struct json_writer *json, const struct finding *finding)
{
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "scope", scope_kind_words[finding->scope->kind]);
    emit_text(json, "name", finding->scope->name);
    emit_text(json, "outcome", outcome_words[finding->outcome]);
    if (finding_has_figures(finding))
        emit_figures(json, finding);
    if (finding_fails(finding)) {
        EMIT_ARRAY (json, "functions", JSON_ONE_LINE)
            FOR_EACH_CULPRIT (culprit, finding)
                emit_culprit(json, culprit);
    }
    emit_close(json, '}');
}

void verdict_write_json(struct writer *out, const struct verdict *verdict)
{
    struct json_writer json = {.out = out};
    emit_open(&json, NULL, '{', JSON_LINES);
    emit_text(&json, "format", "heaptally-check");
    emit_integer(&json, "version", VERDICT_VERSION);
    emit_text(&json, "program", verdict->program);
    emit_text(&json, "status", status_words[verdict->status]);
    if (verdict->problem)
        emit_text(&json, "problem", verdict->problem);
    emit_integer(&json, "runs", verdict->runs);
    EMIT_ARRAY (&json, "findings", JSON_LINES)
        FOR_EACH_FINDING (finding, verdict->findings)
            emit_finding(&json, finding);
    EMIT_ARRAY (&json, "notes", JSON_LINES)
        for (guint i = 0; i < verdict->notes->len; i++)
            emit_text(&json, NULL, verdict->notes->pdata[i]);
    if (verdict->kept_folder)
        emit_text(&json, "profile_folder", verdict->kept_folder);
    if (verdict->update_command && verdict->show_arguments)
        emit_text(&json, "update_command", verdict->update_command);
    emit_close(&json, '}');
}
