/* GitHub-flavoured Markdown, for a step summary or a comment. */
#include "report/check/verdict.h"

/* The colon, and the point after "www", would start a link; the dollar, a formula. */
static void write_literally(struct writer *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool starts_link = (*at == ':' && at[1] && at[1] != ' ' && !g_ascii_isdigit(at[1])) ||
                           (*at == '.' && at > text && g_ascii_tolower(at[-1]) == 'w');
        write_format(out, "%s%c", starts_link || strchr("\\`*_[]<>#|~&$@!", *at) ? "\\" : "", *at);
    }
}

/* Frees the text. */
static void write_line(struct writer *out, const char *start, char *text)
{
    write_text(out, start);
    write_literally(out, text);
    write_text(out, "\n");
    g_free(text);
}

static void write_row(struct writer *out, const struct finding *finding)
{
    static const char *const results[OUTCOMES] = {[OUTCOME_PASSED] = "ok",
                                                  [OUTCOME_IMPROVED] = "improved",
                                                  [OUTCOME_UNCONFIRMED] = "unsure",
                                                  [OUTCOME_GREW] = "**grew**",
                                                  [OUTCOME_OVER_BUDGET] = "**over budget**",
                                                  [OUTCOME_APPEARED] = "**appeared**",
                                                  [OUTCOME_VANISHED] = "**vanished**"};
    g_autofree char *title = scope_title(finding->scope);
    enum metric metric = finding->metric;
    write_text(out, "| ");
    write_literally(out, title);
    if (finding_has_figures(finding))
        write_format(out, " | %s | %s | %s | %s | %s", finding_metric_title(finding),
                     finding_recorded(finding).text, as_metric(metric, finding->value).text,
                     finding_change(finding).text, as_metric(metric, finding->limit).text);
    else
        write_text(out, " | | | | |");
    write_format(out, " | %s |\n", results[finding->outcome]);
}

static void write_table(struct writer *out, const struct verdict *verdict)
{
    write_text(out, "\n| Scope | Metric | Baseline | Now | Change | Limit | Result |\n"
                    "|---|---|--:|--:|--:|--:|---|\n");
    FOR_EACH_FINDING (finding, verdict->findings)
        if (finding->outcome != OUTCOME_PASSED || finding->scope->kind == SCOPE_COMMAND ||
            !finding->from_baseline)
            write_row(out, finding);
    write_text(out, "\n");
}

void verdict_write_markdown(struct writer *out, const struct verdict *verdict)
{
    write_line(out, "### heaptally: ", verdict_headline(verdict));
    if (verdict->findings->len > 0)
        write_table(out, verdict);
    FOR_EACH_FINDING (finding, verdict->findings) {
        if (finding->culprits)
            write_line(out, "- ", finding_sentence(finding));
        FOR_EACH_CULPRIT (culprit, finding)
            write_line(out, "  - ", culprit_sentence(culprit));
    }
    FOR_EACH_FINDING (finding, verdict->findings)
        if (finding->unsteady)
            write_line(out, "- Unsteady: ", finding_reach(finding));
    for (guint i = 0; i < verdict->notes->len; i++)
        write_line(out, "- Note: ", g_strdup(verdict->notes->pdata[i]));
    if (verdict->update_command)
        write_line(out, "\n", verdict_advice(verdict));
    write_text(out, "\n");
}
