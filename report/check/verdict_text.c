#include "report/check/verdict.h"
#include "stats/text/sheet.h"
#include "stats/text/table.h"

enum { TITLE_COLUMNS = 24, MOST_REMARKS = 6 };

/* Writes a labelled paragraph, and frees its text. */
static void write_remark(struct writer *out, const char *label, char *text)
{
    write_paragraph(out, label, LABEL_COLUMNS, text);
    g_free(text);
}

static void write_titles(const struct table *table, const struct scope *scope)
{
    g_autofree char *title = scope_title(scope);
    bool fits = text_columns(title) <= TITLE_COLUMNS;
    write_text(table->out, "\n");
    write_ink(table->out, INK_STRONG);
    if (!fits)
        write_format(table->out, "%s\n", title);
    TABLE_ROW(table, fits ? title : "", "Baseline", "Now", "Change", "Limit", "");
    write_ink(table->out, INK_PLAIN);
}

static void write_row(const struct table *table, const struct finding *finding)
{
    enum metric metric = finding->metric;
    g_autofree char *title = g_strdup_printf("  %s%s", finding_metric_title(finding),
                                             finding->budget_line ? ", budget" : "");
    TABLE_ROW(table, title, finding_recorded(finding).text, as_metric(metric, finding->value).text,
              finding_change(finding).text, as_metric(metric, finding->limit).text,
              finding_fails(finding) ? "FAIL" : "");
}

/* A check that failed shows its failures, and one that passed the command and the budget. */
static bool is_shown(const struct verdict *verdict, const struct finding *finding)
{
    if (verdict->status)
        return finding_fails(finding);
    return finding->scope->kind == SCOPE_COMMAND || !finding->from_baseline;
}

static void write_figures(struct writer *out, const struct verdict *verdict,
                          const struct finding *first, const struct finding *end)
{
    const struct column columns[] = {NAMES("", TITLE_COLUMNS),
                                     FIGURES("", 11),
                                     FIGURES("", 11),
                                     FIGURES("", 9),
                                     FIGURES("", 11),
                                     NAMES("", 4),
                                     {0}};
    const struct table table = {out, columns};
    bool titled = false;
    for (const struct finding *finding = first; finding < end; finding++) {
        if (!finding_has_figures(finding)) {
            g_autofree char *sentence = finding_sentence(finding);
            write_text(out, "\n");
            write_inked(out, INK_STRONG, sentence);
            write_text(out, "\n");
        } else if (is_shown(verdict, finding)) {
            if (!titled)
                write_titles(&table, finding->scope);
            titled = true;
            write_row(&table, finding);
        }
    }
}

/* A function is named once, in the narrowest scope that it explains. */
static void write_culprits(struct writer *out, const struct finding *finding, GHashTable *named)
{
    FOR_EACH_CULPRIT (culprit, finding)
        if (g_hash_table_add(named, culprit->function))
            write_remark(out, culprit->grew ? "  Grew" : "  Largest", culprit_sentence(culprit));
}

static void write_scopes(struct writer *out, const struct verdict *verdict)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    const struct finding *first = (struct finding *)verdict->findings->data;
    const struct finding *last = first + verdict->findings->len;
    for (const struct finding *end = first; first < last;) {
        while (end < last && end->scope == first->scope)
            end++;
        write_figures(out, verdict, first, end);
        for (; first < end; first++)
            write_culprits(out, first, named);
    }
}

/* Writes the first few sentences after a blank line. */
static void write_remarks(struct writer *out, const char *label, const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, MOST_REMARKS); i++) {
        write_text(out, i ? "" : "\n");
        write_paragraph(out, i ? "" : label, LABEL_COLUMNS, sentences->pdata[i]);
    }
    if (sentences->len > MOST_REMARKS)
        write_remark(out, "", g_strdup_printf("and %u more", sentences->len - MOST_REMARKS));
}

static void write_asides(struct writer *out, const struct verdict *verdict)
{
    g_autoptr(GPtrArray) improved = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) unconfirmed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) unsteady = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_FINDING (finding, verdict->findings) {
        if (finding->outcome == OUTCOME_IMPROVED)
            g_ptr_array_add(improved, finding_sentence(finding));
        if (finding->outcome == OUTCOME_UNCONFIRMED)
            g_ptr_array_add(unconfirmed, finding_sentence(finding));
        if (finding->unsteady)
            g_ptr_array_add(unsteady, finding_reach(finding));
    }
    write_remarks(out, "Improved", improved);
    write_remarks(out, "Unsure", unconfirmed);
    write_remarks(out, "Unsteady", unsteady);
    write_remarks(out, "Note", verdict->notes);
}

void verdict_write_text(struct writer *out, const struct verdict *verdict)
{
    g_autofree char *headline = verdict_headline(verdict);
    write_text(out, "heaptally: ");
    write_inked(out, verdict->status ? INK_WARNING : INK_PLAIN, headline);
    write_text(out, "\n");
    write_scopes(out, verdict);
    write_asides(out, verdict);
    if (verdict->kept_folder)
        write_next_command(out, "", verdict->kept_folder);
    if (verdict->update_command)
        write_format(out, "%s%-*s%s\n", verdict->kept_folder ? "" : "\n", LABEL_COLUMNS,
                     verdict->status ? "Accept" : "Tighten", verdict->update_command);
}
