#include "report/analysis/chosen_moment.h"
#include "report/analysis/processes.h"
#include "report/diff/diff.h"
#include "stats/text/json.h"

enum { DIFF_VERSION = 1 };

void diff_emit_change(struct json_writer *json, const char *key, const struct change *change)
{
    emit_open(json, key, '{', JSON_ONE_LINE);
    emit_integer(json, "old", change->old);
    emit_integer(json, "new", change->new);
    emit_integer(json, "change", change_amount(change));
    emit_integer(json, "error", change->error);
    emit_integer(json, "noise", change->noise);
    emit_flag(json, "significant", significant_size(change));
    emit_flag(json, "estimated", change_is_estimated(change));
    emit_close(json, '}');
}

static void emit_row_figures(struct json_writer *json, const struct diff *diff,
                             const struct row_change *row, bool own_peak)
{
    FOR_EACH_METRIC (metric, diff)
        if (metric < COST_METRICS || (row->is_process && diff_has_metric(diff, metric)))
            diff_emit_change(json,
                             own_peak ? metric_rows[metric].key : metric_rows[metric].site.key,
                             &row->of[metric]);
}

static void emit_table(struct json_writer *json, const struct diff *diff,
                       const struct diff_table *table)
{
    EMIT_ARRAY (json, table->key, JSON_LINES)
        FOR_EACH_POINTER (const struct row_change, row, table->rows) {
            emit_open(json, NULL, '{', JSON_LINES);
            emit_text(json, "name", row->name);
            emit_flag(json, "in_old", row->in_old);
            emit_flag(json, "in_new", row->in_new);
            emit_row_figures(json, diff, row, table->own_peak);
            emit_close(json, '}');
        }
}

static void emit_frames(struct json_writer *json, const GArray *trace)
{
    EMIT_ARRAY (json, "frames", JSON_LINES)
        for (guint i = 0; i < trace->len; i++) {
            const struct frame *frame = g_array_index(trace, struct trace_step, i).frame;
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "module", frame->module);
            emit_text(json, "function", frame->name);
            emit_text(json, "file", frame->file);
            emit_integer(json, "line", frame->line);
            emit_close(json, '}');
        }
}

static void emit_site(struct json_writer *json, const struct diff *diff,
                      const struct site_change *site)
{
    g_autoptr(GArray) trace = site_change_trace(site, diff->options);
    const struct frame *blamed = g_array_index(trace, struct trace_step, 0).frame;
    emit_open(json, NULL, '{', JSON_LINES);
    emit_text(json, "name",
              site->pooled || diff->options->group == GROUP_MODULE ? blamed->module : blamed->name);
    emit_flag(json, "in_old", site->old);
    emit_flag(json, "in_new", site->new);
    emit_frames(json, trace);
    for (int metric = 0; metric < SITE_METRICS; metric++)
        if (metric < METRIC_GROWTH || metric == (int)diff->metric)
            diff_emit_change(json, metric_rows[metric].site.key, &site->of[metric]);
    emit_close(json, '}');
}

static void emit_side(struct json_writer *json, const char *key, const struct profile *profile,
                      const struct blame *blame)
{
    emit_open(json, key, '{', JSON_ONE_LINE);
    emit_text(json, "program", profile->processes.rows[0].program);
    emit_integer(json, "processes", count_profiles(profile));
    if (ANY(process, profile->processes, process->sites.chosen.measured)) {
        g_autofree char *used = chosen_moment_text(profile);
        emit_text(json, "moment", used);
    }
    emit_flag(json, "has_stacks", blame->has_stacks);
    emit_flag(json, "estimated", blame->estimated);
    EMIT_ARRAY (json, "warnings", JSON_ONE_LINE)
        FOR_EACH (process, profile->processes)
            FOR_EACH (warning, process->warnings)
                emit_text(json, NULL, *warning);
    emit_close(json, '}');
}

void diff_write_json(struct writer *out, const struct diff *diff)
{
    struct json_writer json = {.out = out};
    emit_open(&json, NULL, '{', JSON_LINES);
    emit_text(&json, "format", "heaptally-diff");
    emit_integer(&json, "version", DIFF_VERSION);
    emit_side(&json, "old", diff->old, diff->old_blame);
    emit_side(&json, "new", diff->new, diff->new_blame);
    emit_text(&json, "sorted_by", metric_rows[diff->metric].site.key);
    emit_open(&json, "totals", '{', JSON_LINES);
    emit_row_figures(&json, diff, &diff->totals, true);
    emit_close(&json, '}');
    if (diff_has_metric(diff, METRIC_OWN_RSS)) {
        emit_open(&json, "rss_kinds", '{', JSON_LINES);
        for (int kind = 0; kind < RSS_KINDS; kind++)
            diff_emit_change(&json, rss_kind_words[kind].key, &diff->rss_kinds[kind]);
        emit_close(&json, '}');
    }
    for (int i = 0; i < DIFF_TABLES; i++)
        emit_table(&json, diff, &diff->tables[i]);

    guint listed = diff_sites_listed(diff);
    EMIT_ARRAY (&json, "sites", JSON_LINES)
        for (guint i = 0; i < listed; i++)
            emit_site(&json, diff, diff->sites.significant->pdata[i]);
    emit_integer(&json, "sites_not_listed", listed ? diff->sites.significant->len - listed : 0);
    emit_integer(&json, "sites_within_noise", diff->sites.within_noise);
    EMIT_ARRAY (&json, "mapped_sites", JSON_LINES)
        for (guint i = 0; diff->mapped && i < diff_sites_listed(diff->mapped); i++)
            emit_site(&json, diff->mapped, diff->mapped->sites.significant->pdata[i]);
    emit_close(&json, '}');
}
