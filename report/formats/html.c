/* The data of the page that report/formats/page/script/report.js draws. */
#include "report/formats/html.h"

#include "report/analysis/resident_holders.h"
#include "report/analysis/stages.h"
#include "report/formats/format.h"
#include "report/formats/page/calls.h"
#include "report/formats/page/flame.h"
#include "report/formats/page/overview.h"
#include "report/formats/page/page.h"
#include "report/printable.h"
#include "stats/strings.h"
#include "stats/text/json_fields.h"
#include "stats/text/resident_parts.h"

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

static void emit_stages(struct json_writer *json, const struct process *process)
{
    EMIT_ARRAY (json, "stages", JSON_LINES)
        FOR_EACH (stage, process->sites.stages) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "phase", stage->name);
            emit_integer(json, "depth", stage->is_inner);
            emit_integer(json, "start_ns", stage->start_ns);
            emit_integer(json, "end_ns", stage->end_ns);
            emit_integer(json, "peak_bytes", stage->peak_bytes);
            emit_close(json, '}');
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
    stages_find(&shown, &scratch);
    emit_open(json, NULL, '{', JSON_LINES);
    emit_text(json, "moment", moment_title(&shown));
    emit_resident_parts(json, &shown);
    emit_fields(json, process_fields, &shown);
    emit_stages(json, &shown);
    emit_suppressions(json, &(struct profile){{&shown, 1}});
    emit_calls(json, &(struct profile){{&shown, 1}}, options, most_nodes);
    emit_close(json, '}');
}

void html_emit_report(struct json_writer *json, const struct profile *profile,
                      const struct site_options *sites)
{
    struct process *sole = sole_subject(profile);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    FOR_EACH (process, profile->processes)
        if (!sole || process == sole)
            g_ptr_array_add(ranked, process);
    g_ptr_array_sort(ranked, by_own_peak);

    g_autoptr(GPtrArray) opened = emit_process_list(json, profile, ranked);
    /* Snapshots of one process do not add up to anything. */
    if (!is_one_process(profile))
        emit_overview(json, profile, ranked, sites);
    EMIT_ARRAY (json, "views", JSON_LINES)
        /* Shares of 1/8, 1/16, 1/24 and so on add up to half of the page; the overview has the
         * rest. */
        for (guint i = 0; i < opened->len; i++)
            emit_view(json, opened->pdata[i], sites,
                      sole ? MAX_PAGE_NODES : MAX_PAGE_NODES / 8 / (i + 1));
}

void format_html(const struct profile *profile, const struct format_options *options,
                 struct writer *out)
{
    struct json_writer json =
        page_begin(out, "report", site_options_metric(options->sites, METRIC_PEAK));
    html_emit_report(&json, profile, options->sites);
    page_end(&json);
}
