#include "report/analysis/chosen_moment.h"
#include "report/analysis/processes.h"
#include "report/diff/diff.h"
#include "report/formats/text/site_text.h"
#include "stats/text/paragraph.h"
#include "stats/text/site_summary.h"
#include "stats/text/table.h"

enum { DETAIL_INDENT = 6, LABEL_COLUMNS = 5, MAX_TABLE_ROWS = 20 };

static struct figure as_significant(enum metric metric, const struct change *change)
{
    if (significant_size(change))
        return as_metric_change(metric, change_amount(change));
    return change_amount(change) ? (struct figure){"noise"} : (struct figure){"same"};
}

static void write_side(struct writer *out, const char *label, const struct profile *profile)
{
    const struct process *first = &profile->processes.rows[0];
    g_autoptr(GString) text = g_string_new(first->program);
    g_string_append_printf(text, ", pid %ld", first->pid);
    if (first->snapshot > 0)
        g_string_append_printf(text, ", snapshot %ld", first->snapshot);
    if (first->label && *first->label)
        g_string_append_printf(text, " (%s)", first->label);
    g_string_append_printf(text, ", %s %s", first->state == PROCESS_RUNNING ? "at" : "ran for",
                           as_duration(first->duration_ns).text);
    if (profile->processes.count > 1)
        g_string_append_printf(text, "; %ld processes in all", count_profiles(profile));
    write_paragraph(out, label, LABEL_COLUMNS, text->str);
    if (ANY(process, profile->processes, process->sites.chosen.measured)) {
        g_autofree char *used = chosen_moment_text(profile);
        write_paragraph(out, "", LABEL_COLUMNS, used);
    }
}

static bool has_several_processes(const struct diff *diff)
{
    return diff->old->processes.count > 1 || diff->new->processes.count > 1;
}

static void write_totals(struct writer *out, const struct diff *diff)
{

    struct table table = TABLE_BEGIN(out, NAMES("Total", 20), FIGURES("Old", 13),
                                     FIGURES("New", 13), FIGURES("Change", 13), FIGURES("", 8));
    FOR_EACH_METRIC (metric, diff) {
        bool is_largest = metric == METRIC_PEAK && has_several_processes(diff);
        const struct change *change = &diff->totals.of[metric];
        if (diff->metric == METRIC_MOMENT && metric != METRIC_MOMENT)
            continue;
        bool is_usual = !metric_rows[metric].measured_offset;
        if (!is_usual && (!diff_has_metric(diff, metric) || (!change->old && !change->new)))
            continue;
        TABLE_ROW(&table, is_largest ? "Largest peak" : metric_rows[metric].label,
                  as_metric(metric, change->old).text, as_metric(metric, change->new).text,
                  as_significant(metric, change).text, as_growth(change).text);
    }
}

static void write_rss_kinds(struct writer *out, const struct diff *diff)
{
    if (!diff_has_metric(diff, METRIC_OWN_RSS) ||
        !significant_size(&diff->totals.of[METRIC_OWN_RSS]))
        return;
    write_text(out, "\n");
    write_inked(out, INK_STRONG, "Max own RSS by kind of memory, roughly");
    write_text(out, "\n");
    for (int kind = 0; kind < RSS_KINDS; kind++) {
        const struct change *change = &diff->rss_kinds[kind];
        if (significant_size(change))
            write_format(out, "%12s  %s\n", as_bytes_change(change_amount(change)).text,
                         rss_kind_words[kind].phrase);
    }
}

static void write_row(const struct table *table, const struct row_change *row)
{
    const char *gone = row->in_new ? "" : "gone";
    TABLE_ROW(table, row->name, as_significant(METRIC_PEAK, &row->of[METRIC_PEAK]).text,
              as_significant(METRIC_LIVE, &row->of[METRIC_LIVE]).text,
              as_significant(METRIC_ALLOCATIONS, &row->of[METRIC_ALLOCATIONS]).text,
              as_significant(METRIC_ALLOCATED, &row->of[METRIC_ALLOCATED]).text,
              row->in_old ? gone : "new");
}

static void write_table(struct writer *out, const struct diff *diff, enum diff_table_name name)
{
    const struct diff_table *source = &diff->tables[name];
    const struct column columns[] = {
        NAMES(source->title, 20),
        FIGURES(source->own_peak ? "Peak" : metric_rows[METRIC_PEAK].site.label, 10),
        FIGURES(metric_rows[METRIC_LIVE].site.label, 10),
        FIGURES(metric_rows[METRIC_ALLOCATIONS].site.label, 13),
        FIGURES(metric_rows[METRIC_ALLOCATED].site.label, 10),
        NAMES("", 4),
        {0},
    };
    /* A lone row would repeat the totals. */
    if ((source->rows->len == 1 && name != DIFF_TAGS) ||
        (name == DIFF_PROGRAMS && !has_several_processes(diff)))
        return;
    struct table table = {0};
    int64_t changed = 0;
    int64_t most = diff->options->top ? larger(diff->options->top, MAX_TABLE_ROWS) : INT64_MAX;
    for (guint i = 0; i < source->rows->len; i++) {
        if (!row_changed(source->rows->pdata[i]) || ++changed > most)
            continue;
        if (changed == 1)
            table = table_begin(out, columns);
        write_row(&table, source->rows->pdata[i]);
    }
    if (changed > most)
        write_format(out, "and %s more; --top=0 lists all\n", as_count(changed - most).text);
}

/* Returns whether it marked an estimate, as does write_site. */
static bool write_figures(struct writer *out, const struct site_change *site)
{
    const struct change *leading = &site->of[site->leading];
    write_format(out, "%*swas %s%s, now %s%s", DETAIL_INDENT, "",
                 leading->old && leading->old_estimated ? "~" : "",
                 as_metric(site->leading, leading->old).text,
                 leading->new && leading->new_estimated ? "~" : "",
                 as_metric(site->leading, leading->new).text);
    bool has_marks = change_is_estimated(leading);
    const char *separator = "; ";
    for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
        /* What is held at the peak is often all still live. */
        bool repeats = metric <= METRIC_LIVE && site->leading <= METRIC_LIVE &&
                       change_amount(&site->of[metric]) == change_amount(leading);
        if (metric == site->leading || repeats || !significant_size(&site->of[metric]))
            continue;
        g_autofree char *title = g_ascii_strdown(metric_rows[metric].site.label, -1);
        bool marked = change_is_estimated(&site->of[metric]);
        has_marks |= marked;
        write_format(out, "%s%s%s %s", separator, marked ? "~" : "",
                     as_metric_change(metric, change_amount(&site->of[metric])).text, title);
        separator = ", ";
    }
    return has_marks;
}

static bool write_site(struct writer *out, const struct diff *diff, const struct site_change *site,
                       enum error_column column)
{
    const struct change *change = &site->of[site->leading];
    g_autoptr(GArray) trace = site_change_trace(site, diff->options);
    write_estimate(
        out, &(struct estimate){.figure = as_metric_change(site->leading, change_amount(change)),
                                .value = significant_size(change),
                                .error = change->error,
                                .marked = change_is_estimated(change),
                                .column = column});
    write_text(out, site->pooled ? "unnamed code in " : "");
    write_site_name(out, trace, site->pooled ? GROUP_MODULE : diff->options->group);
    bool has_marks = write_site_callers(out, trace, ABS(change_amount(change)),
                                        change_is_estimated(change), DETAIL_INDENT);
    write_ink(out, INK_FAINT);
    has_marks |= write_figures(out, site);
    write_ink(out, INK_PLAIN);
    write_text(out, "\n");
    return has_marks;
}

static void write_sites(struct writer *out, const struct diff *diff)
{
    const GPtrArray *significant = diff->sites.significant;
    if (!significant) {
        write_text(out, "\nCall sites cannot be compared: a run took no stacks.\n");
        return;
    }
    guint listed = diff_sites_listed(diff);
    bool only_sampled = diff->old_blame->only_sampled || diff->new_blame->only_sampled;
    bool has_marks = only_sampled;
    bool has_error = false;
    for (guint i = 0; i < listed; i++) {
        const struct site_change *site = significant->pdata[i];
        has_error |= site->of[site->leading].error > 0;
    }
    const struct site_change *previous = NULL;
    for (guint i = 0; i < listed; i++) {
        const struct site_change *site = significant->pdata[i];
        if (!previous || previous->leading != site->leading)
            write_sites_heading(out, diff->options, "by change in", site->leading);
        has_marks |= write_site(out, diff, site, error_column_for(only_sampled, has_error));
        previous = site;
    }
    if (significant->len == 0 || listed < significant->len || diff->sites.within_noise > 0 ||
        has_marks)
        write_text(out, "\n");
    if (significant->len == 0)
        write_format(out, "No call site %schanged%s.\n",
                     diff->mapped && diff_sites_listed(diff->mapped) ? "of the heap " : "",
                     diff->sites.within_noise ? " by more than sampling noise" : "");
    if (listed < significant->len)
        write_format(out, "%s more changed; --top=0 lists all.\n",
                     as_count(significant->len - listed).text);
    if (listed > 0 && diff->sites.within_noise > 0)
        write_format(out, "%s more differ%s only within sampling noise.\n",
                     as_count(diff->sites.within_noise).text,
                     diff->sites.within_noise == 1 ? "s" : "");
    if (has_marks)
        write_estimate_note(out);
}

static void write_warnings(struct writer *out, const char *label, const struct profile *profile)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (process, profile->processes)
        FOR_EACH (warning, process->warnings)
            if (g_hash_table_add(said, (void *)*warning))
                write_paragraph(out, label, (int)strlen(label) + 1, *warning);
}

void diff_write_text(struct writer *out, const struct diff *diff)
{
    write_side(out, "Old", diff->old);
    write_side(out, "New", diff->new);
    write_warnings(out, "Warning (old):", diff->old);
    write_warnings(out, "Warning (new):", diff->new);
    write_totals(out, diff);
    /* The tables are of whole runs. */
    if (diff->metric == METRIC_MOMENT) {
        write_sites(out, diff);
        return;
    }
    write_rss_kinds(out, diff);
    for (enum diff_table_name name = 0; name < DIFF_TABLES; name++)
        write_table(out, diff, name);
    bool has_mapped = diff->mapped && diff_sites_listed(diff->mapped) > 0;
    bool mapped_leads = diff_mapped_leads(diff);
    if (has_mapped && mapped_leads)
        write_sites(out, diff->mapped);
    write_sites(out, diff);
    if (has_mapped && !mapped_leads)
        write_sites(out, diff->mapped);
}
