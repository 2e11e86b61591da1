#include "report/formats/page/calls.h"

#include "report/analysis/chosen_moment.h"
#include "report/analysis/processes.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/moments.h"

enum { NODES_PER_FUNCTION = 100, LEAST_FUNCTIONS = 25 };

char *trace_place(const GArray *trace)
{
    g_autofree char *own = frame_place(g_array_index(trace, struct trace_step, 0).frame);
    GString *place = g_string_new(own);
    for (guint i = 1; i < trace->len; i++) {
        const struct frame *caller = g_array_index(trace, struct trace_step, i).frame;
        if (*caller->function)
            g_string_append_printf(place, " ← %s", caller->name);
    }
    return g_string_free(place, FALSE);
}

static void emit_function(struct json_writer *json, const struct site_group *group,
                          enum metric leading)
{
    const struct frame *frame = site_group_frame(group);
    g_autoptr(GArray) trace = site_group_trace(group, leading, &(struct site_options){0});
    g_autofree char *place = trace_place(trace);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "name", frame->name);
    emit_integer(json, "key", page_key(frame->key));
    emit_text(json, "place", place);
    EMIT_ARRAY (json, "values", JSON_ONE_LINE)
        for (int metric = 0; metric < SITE_METRICS; metric++)
            emit_integer(json, NULL, group->figures.value[metric]);
    EMIT_ARRAY (json, "errors", JSON_ONE_LINE)
        for (int metric = 0; metric < SITE_METRICS; metric++)
            emit_integer(json, NULL, error_of_variance(group->figures.variance[metric]));
    emit_integer(json, "estimated", estimated_bits(&group->figures));
    emit_integer(json, "resident", group->figures.resident_bytes);
    emit_integer(json, "per_hour", group->figures.growth_bytes_per_hour);
    emit_close(json, '}');
}

static bool has_some(const struct site_group *group, enum metric metric)
{
    return group->figures.value[metric] > 0;
}

/* Those that lead in any metric. */
static void emit_functions(struct json_writer *json, const struct blame *blame, guint most)
{
    g_autoptr(GPtrArray) groups = site_groups_new(blame, GROUP_FUNCTION, LINES_IGNORED);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    EMIT_ARRAY (json, "functions", JSON_LINES)
        for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
            g_autoptr(GPtrArray) ranked = g_ptr_array_new();
            FOR_EACH_POINTER (struct site_group, group, groups)
                if (has_some(group, metric))
                    g_ptr_array_add(ranked, group);
            site_groups_sort(ranked, metric);
            for (guint i = 0; i < MIN(ranked->len, most); i++)
                if (g_hash_table_add(listed, ranked->pdata[i]))
                    emit_function(json, ranked->pdata[i], metric);
        }
}

static void emit_calls_of(struct json_writer *json, const struct profile *profile,
                          const struct site_options *options, guint most_nodes)
{
    g_autoptr(Blame) blame = blame_new(profile, options);
    emit_open(json, options->of_mapped ? "mapped_calls" : "calls", '{', JSON_LINES);
    emit_flag(json, "has_residency", blame->has_residency);
    emit_flag(json, "has_stacks", blame->has_stacks);
    emit_flag(json, "sampled", blame->sampled);
    emit_flag(json, "only_sampled", blame->only_sampled);
    emit_flag(json, "estimated", blame->estimated);
    emit_integer(json, "processes", (int64_t)profile->processes.count);
    emit_text(json, "phase", options->phase);
    g_autofree char *moment = options->at_moment ? chosen_moment_text(profile) : NULL;
    emit_text(json, "moment", moment);
    emit_functions(json, blame, MAX(most_nodes / NODES_PER_FUNCTION, LEAST_FUNCTIONS));
    const struct process *first = profile->processes.rows;
    bool has_moments = profile->processes.count == 1 && !options->of_mapped && blame->has_stacks &&
                       first->sites.moments.count > 0;
    g_autoptr(MomentSites) sites = has_moments ? moment_sites_new(first, options) : NULL;
    if (sites)
        emit_moments(json, sites, blame);
    emit_flame(json, profile, blame, sites, most_nodes);
    emit_close(json, '}');
}

/* Few stacks map memory, so theirs need little of the page. */
void emit_calls(struct json_writer *json, const struct profile *profile,
                const struct site_options *options, guint most_nodes)
{
    struct site_options chosen = *options;
    chosen.of_mapped = false;
    emit_calls_of(json, profile, &chosen, most_nodes);
    chosen.of_mapped = true;
    if (ANY(process, profile->processes, process->mapped.peak_bytes > 0))
        emit_calls_of(json, profile, &chosen, most_nodes / 4);
    emit_flag(json, "mapped_leads", options->of_mapped || mapped_leads_among(profile));
}
