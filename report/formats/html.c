/* The data of the page that report/formats/page/script/report.js draws. */
#include "report/analysis/chosen_moment.h"
#include "report/analysis/ranking.h"
#include "report/analysis/resident_holders.h"
#include "report/formats/format.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/moments.h"
#include "report/formats/page/page.h"
#include "report/printable.h"
#include "stats/strings.h"
#include "stats/text/json_fields.h"
#include "stats/text/resident_parts.h"

/* Only the largest processes have a view of their own. */
enum { MAX_VIEWS = 30, MAX_LISTED = 1000, FUNCTIONS_PER_METRIC = 25 };

/* Where it is, and its main callers that have a name. */
static char *place_of(const struct site_group *group, enum metric metric)
{
    g_autoptr(GArray) trace = site_group_trace(group, metric, &(struct site_options){0});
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
    g_autofree char *place = place_of(group, leading);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "name", frame->name);
    emit_text(json, "place", place);
    EMIT_ARRAY (json, "values", JSON_ONE_LINE)
        for (int metric = 0; metric < SITE_METRICS; metric++)
            emit_integer(json, NULL, group->figures.value[metric]);
    EMIT_ARRAY (json, "errors", JSON_ONE_LINE)
        for (int metric = 0; metric < SITE_METRICS; metric++)
            emit_integer(json, NULL, error_of_variance(group->figures.variance[metric]));
    emit_integer(json, "estimated", estimated_bits(&group->figures));
    emit_integer(json, "resident", group->figures.resident_bytes);
    emit_close(json, '}');
}

/* Those that lead in any metric. */
static void emit_functions(struct json_writer *json, const struct blame *blame)
{
    g_autoptr(GPtrArray) groups = site_groups_new(blame, GROUP_FUNCTION, LINES_IGNORED);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    EMIT_ARRAY (json, "functions", JSON_LINES)
        for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
            site_groups_sort(groups, metric);
            for (guint i = 0; i < MIN(groups->len, FUNCTIONS_PER_METRIC); i++)
                if (g_hash_table_add(listed, groups->pdata[i]))
                    emit_function(json, groups->pdata[i], metric);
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
    emit_text(json, "phase", options->phase);
    g_autofree char *moment = options->at_moment ? chosen_moment_text(profile) : NULL;
    emit_text(json, "moment", moment);
    emit_functions(json, blame);
    emit_flame(json, profile, blame, most_nodes);
    emit_close(json, '}');
}

/* Few stacks map memory, so theirs need little of the page. */
static void emit_calls(struct json_writer *json, const struct profile *profile,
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

/* Each is its name, its bytes, and the names and bytes of its holders. */
static void emit_resident_parts(struct json_writer *json, const struct process *process)
{
    struct resident_part parts[RESIDENT_PARTS];
    resident_parts_of(process, parts);
    EMIT_ARRAY (json, "resident_parts", JSON_ONE_LINE)
        for (const struct resident_part *part = parts; part < parts + RESIDENT_PARTS; part++) {
            emit_open(json, NULL, '[', JSON_ONE_LINE);
            emit_text(json, NULL, part->name);
            emit_integer(json, NULL, *part->sign == '-' ? -part->bytes : part->bytes);
            FOR_EACH (holder, process->sites.resident_holders) {
                if (&parts[holder->part] != part)
                    continue;
                emit_open(json, NULL, '[', JSON_ONE_LINE);
                emit_text(json, NULL, holder->name);
                emit_integer(json, NULL, holder->bytes);
                emit_close(json, ']');
            }
            emit_close(json, ']');
        }
}

/* Without what the page does not draw, or would give away. */
static struct process shown_part(const struct process *process)
{
    struct process shown = *process;
    shown.host = "";
    shown.replaced_by = base_name(process->replaced_by);
    shown.epochs.count = shown.traffic.count = shown.tasks.count = shown.costliest_tasks.count = 0;
    return shown;
}

static void emit_view(struct json_writer *json, const struct process *process,
                      const struct site_options *options, guint most_nodes)
{
    struct process shown = shown_part(process);
    AUTO_RELEASED struct scratch scratch = {0};
    resident_holders_find(&shown, options, &scratch);
    g_autofree char *ending = phrase_of(write_ending, &shown);
    emit_open(json, NULL, '{', JSON_LINES);
    emit_text(json, "ending", ending);
    emit_text(json, "moment", moment_title(&shown));
    emit_resident_parts(json, &shown);
    emit_fields(json, process_fields, &shown);
    emit_holders(json, &shown, options);
    emit_calls(json, &(struct profile){{&shown, 1}}, options, most_nodes);
    emit_close(json, '}');
}

static void emit_overview(struct json_writer *json, const struct profile *profile,
                          const GPtrArray *ranked, const struct site_options *options)
{

    g_autofree char *command = command_text(profile->processes.rows);
    emit_open(json, "overview", '{', JSON_LINES);
    emit_text(json, "first_command", command);
    emit_integer(json, "count", ranked->len);
    emit_integer(json, "allocations", merged_metric(profile, METRIC_ALLOCATIONS));
    emit_integer(json, "allocated_bytes", merged_metric(profile, METRIC_ALLOCATED));
    FOR_EACH_METRIC (metric, summary)
        emit_integer(json, metric_rows[metric].key, merged_metric(profile, metric));
    emit_integer(json, "mapped_peak_bytes", merged_metric(profile, METRIC_MAPPED_PEAK));
    emit_integer(json, "median_peak_bytes", own_peak_bytes(ranked->pdata[ranked->len / 2]));
    emit_integer(json, "least_peak_bytes", own_peak_bytes(ranked->pdata[ranked->len - 1]));
    emit_combined_timeline(json, "together", profile);
    emit_calls(json, profile, options, MAX_PAGE_NODES / 2);
    emit_close(json, '}');
}

static void emit_list(struct json_writer *json, const GPtrArray *ranked, bool in_fleet)
{
    EMIT_ARRAY (json, "list", JSON_LINES)
        for (guint i = 0; i < MIN(ranked->len, MAX_LISTED); i++) {
            const struct process *process = ranked->pdata[i];
            g_autofree char *member = member_name(process);
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "program", process->program);
            emit_integer(json, "pid", process->pid);
            emit_integer(json, "snapshot", process->snapshot);
            emit_text(json, "member", in_fleet ? member : "");
            emit_integer(json, "peak_bytes", own_peak_bytes(process));
            emit_integer(json, "max_rss_bytes", process->memory.max_rss_bytes);
            emit_integer(json, "allocations", process->totals.allocations);
            emit_integer(json, "duration_ns", process->duration_ns);
            emit_close(json, '}');
        }
}

void format_html(const struct profile *profile, const struct format_options *options,
                 struct writer *out)
{
    const struct site_options *sites = options->sites;
    struct process *sole = sole_subject(profile);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    FOR_EACH (process, profile->processes)
        if (!sole || process == sole)
            g_ptr_array_add(ranked, process);
    g_ptr_array_sort(ranked, by_own_peak);

    struct json_writer json =
        page_begin(out, "report", site_options_metric(sites, METRIC_PEAK), options->verdict);
    emit_list(&json, ranked, is_fleet(profile));
    /* Snapshots of one process do not add up to anything. */
    if (!is_one_process(profile))
        emit_overview(&json, profile, ranked, sites);
    EMIT_ARRAY (&json, "views", JSON_LINES)
        /* Shares of 1/8, 1/16, 1/24 and so on add up to half of the page; the overview has the
         * rest. */
        for (guint i = 0; i < MIN(ranked->len, MAX_VIEWS); i++)
            emit_view(&json, ranked->pdata[i], sites,
                      sole ? MAX_PAGE_NODES : MAX_PAGE_NODES / 8 / (i + 1));
    page_end(&json);
}
