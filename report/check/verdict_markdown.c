/* GitHub-flavoured Markdown, for a step summary or a comment. */
#include "report/check/verdict.h"

#include <errno.h>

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
    const char *emphasis = finding_fails(finding) ? "**" : "";
    write_format(out, " | %s%s%s |\n", emphasis, finding_result(finding), emphasis);
}

/* Counts a line of a list, and returns whether it is among the first `most`. */
static bool has_room(guint *lines, guint most)
{
    return (*lines)++ < most;
}

static void write_table(struct writer *out, const GPtrArray *findings, guint most)
{
    write_text(out, "\n| Scope | Metric | Baseline | Now | Change | Limit | Result |\n"
                    "|---|---|--:|--:|--:|--:|---|\n");
    guint rows = 0;
    FOR_EACH_POINTER (const struct finding, finding, findings)
        if ((finding->outcome != OUTCOME_PASSED || finding->scope->kind == SCOPE_COMMAND ||
             !finding->from_baseline) &&
            has_room(&rows, most))
            write_row(out, finding);
    if (rows > most)
        write_format(out, "\nAnd %u more, which do not fit here.\n", rows - most);
    write_text(out, "\n");
}

/* No list has more than `most` entries. */
static void write_document(struct writer *out, const struct verdict *verdict, guint most)
{
    g_autoptr(GPtrArray) findings = findings_worst_first(verdict->findings);
    write_line(out, "### heaptally: ", verdict_headline(verdict));
    if (findings->len > 0)
        write_table(out, findings, most);
    guint explained = 0;
    FOR_EACH_POINTER (const struct finding, finding, findings) {
        if (!finding->culprits || !has_room(&explained, most))
            continue;
        write_line(out, "- ", finding_sentence(finding));
        FOR_EACH_CULPRIT (culprit, finding)
            write_line(out, "  - ", culprit_sentence(culprit));
    }
    guint unsteady = 0;
    FOR_EACH_POINTER (const struct finding, finding, findings)
        if (finding->unsteady && has_room(&unsteady, most))
            write_line(out, "- Unsteady: ", finding_reach(finding));
    for (guint i = 0; i < MIN(verdict->notes->len, most); i++)
        write_line(out, "- Note: ", g_strdup(verdict->notes->pdata[i]));
    if (verdict->update_command)
        write_line(out, "\n", verdict_advice(verdict));
    write_text(out, "\n");
}

bool verdict_write_markdown_within(struct writer *out, const struct verdict *verdict, size_t bytes)
{
    g_autofree char *buffer = g_malloc(bytes + 1);
    for (guint most = MAX(verdict->findings->len, verdict->notes->len);; most = most * 3 / 4) {
        struct writer draft = writer_to_text(buffer, bytes + 1);
        write_document(&draft, verdict, most);
        if (!draft.error)
            write_text(out, buffer);
        if (!draft.error || most == 0)
            return !draft.error;
    }
}

void verdict_write_markdown(struct writer *out, const struct verdict *verdict)
{
    if (!verdict_write_markdown_within(out, verdict, MOST_SUMMARY_BYTES))
        out->error = -EFBIG;
}
