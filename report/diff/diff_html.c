/* The data of the page that report/formats/page/script/diff.js draws. */
#include "report/analysis/processes.h"
#include "report/diff/diff.h"
#include "report/formats/page/calls.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/page.h"

enum { SITES_PER_METRIC = 100 };

static void emit_site(struct json_writer *json, const struct diff *diff, struct site_change site,
                      enum metric metric)
{
    site.leading = metric;
    g_autoptr(GArray) trace = site_change_trace(&site, diff->options);
    const struct frame *blamed = g_array_index(trace, struct trace_step, 0).frame;
    bool is_module = site.pooled || diff->options->group == GROUP_MODULE;
    g_autofree char *place = trace_place(trace);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "name", is_module ? blamed->module : blamed->name);
    emit_text(json, "place", is_module ? "" : place);
    emit_flag(json, "in_old", site.old);
    emit_flag(json, "in_new", site.new);
    diff_emit_change(json, metric_rows[metric].site.key, &site.of[metric]);
    emit_close(json, '}');
}

/* Each metric has its own list, since what changed most in one may not have in another. */
static void emit_changed_sites(struct json_writer *json, const struct diff *diff,
                               enum metric metric)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    FOR_EACH_POINTER (struct site_change, site, diff->sites.significant)
        if (significant_size(&site->of[metric]))
            g_ptr_array_add(sites, site);
    g_ptr_array_sort_with_data(sites, by_significant_change, GINT_TO_POINTER(metric));
    emit_open(json, NULL, '{', JSON_LINES);
    emit_integer(json, "count", sites->len);
    EMIT_ARRAY (json, "sites", JSON_LINES)
        for (guint i = 0; i < MIN(sites->len, SITES_PER_METRIC); i++)
            emit_site(json, diff, *(struct site_change *)sites->pdata[i], metric);
    emit_close(json, '}');
}

static void emit_changed_calls(struct json_writer *json, const char *key, const struct diff *diff)
{
    emit_open(json, key, '{', JSON_LINES);
    emit_flag(json, "has_stacks", diff->sites.significant);
    emit_flag(json, "estimated", diff->old_blame->estimated || diff->new_blame->estimated);
    emit_flag(json, "only_sampled", diff->old_blame->only_sampled || diff->new_blame->only_sampled);
    emit_text(json, "phase", diff->options->phase);
    EMIT_ARRAY (json, "changes", JSON_LINES)
        for (enum metric metric = 0; diff->sites.significant && metric < SITE_METRICS; metric++)
            emit_changed_sites(json, diff, metric);
    emit_flame_diff(json, diff->old_blame, diff->new_blame);
    emit_close(json, '}');
}

/* -1 if the run did not look. */
static int64_t lost_in(const struct profile *profile)
{
    bool scanned = ANY(process, profile->processes, process->leaks.measured);
    return scanned ? merged_metric(profile, METRIC_LOST) : -1;
}

void diff_write_html(struct writer *out, const struct diff *diff)
{
    struct json_writer json = page_begin(out, "diff", diff->metric);
    emit_combined_timeline(&json, "old_timeline", diff->old);
    emit_combined_timeline(&json, "new_timeline", diff->new);
    diff_emit_change(&json, "lost",
                     &(struct change){.old = lost_in(diff->old), .new = lost_in(diff->new)});
    emit_changed_calls(&json, diff->options->of_mapped ? "mapped_calls" : "calls", diff);
    emit_flag(&json, "mapped_leads", diff_mapped_leads(diff));
    if (diff->mapped)
        emit_changed_calls(&json, "mapped_calls", diff->mapped);
    struct diff without_sites = *diff;
    without_sites.sites.significant = NULL;
    without_sites.mapped = NULL;
    write_text(out, ",\n\"diff\": ");
    diff_write_json(out, &without_sites);
    page_end(&json);
}
