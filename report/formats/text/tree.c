#include "report/formats/text/tree.h"

#include "report/analysis/footprint.h"
#include "report/analysis/frame.h"
#include "report/analysis/processes.h"
#include "report/analysis/tree_rows.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"
#include "stats/text/sheet.h"
#include "stats/text/table.h"
#include "stats/text/units.h"

/* How much of each list is shown. */
static const struct {
    size_t programs;
    size_t top_processes;
    size_t troubles;
} rooms[] = {[TREE_ONE_SCREEN] = {5, 3, 2}, [TREE_IN_FULL] = {100, 20, 20}};

static void write_heading(struct sheet *sheet, const struct profile *profile, int64_t duration_ns)
{
    const struct process *root = root_process(profile);
    int64_t count = count_processes(profile);
    if (root) {
        write_process_name(&sheet->line, root);
        write_text(&sheet->line, " ");
        write_ending(&sheet->line, root);
        write_text(&sheet->line, "; ");
    }
    write_format(&sheet->line, "%s process%s in %s", as_count(count).text, count == 1 ? "" : "es",
                 as_duration(duration_ns).text);
    sheet_heading(sheet);
}

static void write_totals(struct sheet *sheet, const struct profile *profile)
{
    write_calls(&sheet->line,
                &(struct totals){.allocations = merged_metric(profile, METRIC_ALLOCATIONS),
                                 .frees = merged_metric(profile, METRIC_FREES),
                                 .failed = merged_metric(profile, METRIC_FAILED)});
    write_format(&sheet->line, ", %s allocated",
                 as_bytes(merged_metric(profile, METRIC_ALLOCATED)).text);
    sheet_line(sheet, "Calls", INK_PLAIN);
    FOR_EACH_METRIC (metric, summary)
        sheet_metric(sheet, metric, merged_metric(profile, metric));
    int64_t inherited_bytes = 0;
    FOR_EACH (process, profile->processes)
        inherited_bytes = larger(inherited_bytes, process->totals.inherited_bytes);
    if (inherited_bytes > TRIFLE_BYTES) {
        write_format(&sheet->line, "up to %s for each fork, left out of the peaks here",
                     as_bytes(inherited_bytes).text);
        sheet_line(sheet, "Inherited", INK_PLAIN);
    }
}

static void mention_merged(struct sheet *sheet, const struct profile *profile)
{
    struct merged merged = all_merged(profile);
    if (merged.profiles > 0) {
        write_merged(&sheet->line, &merged);
        sheet_line(sheet, "Merged", INK_PLAIN);
    }
}

/* A process with a rank names its host anyway. */
static void write_name_among(struct writer *line, const struct process *process,
                             const struct profile *profile)
{
    write_process_name(line, process);
    if (process->rank == NO_RANK && is_fleet(profile))
        write_format(line, " on %s", process->host);
}

static void write_troubles(struct sheet *sheet, const struct profile *profile, size_t most)
{
    g_autoptr(GPtrArray) troubled = g_ptr_array_new();
    FOR_EACH (process, profile->processes)
        if (is_in_trouble(process))
            g_ptr_array_add(troubled, process);
    g_ptr_array_sort(troubled, by_own_peak);
    for (size_t i = 0; i < MIN(troubled->len, most); i++) {
        write_name_among(&sheet->line, troubled->pdata[i], profile);
        sheet_line(sheet, write_trouble(&sheet->line, troubled->pdata[i], 0), INK_WARNING);
    }
    if (troubled->len > most) {
        write_format(&sheet->line, "and %zu more with something to report", troubled->len - most);
        sheet_line(sheet, "", INK_WARNING);
    }
}

static void write_most_pinned(struct sheet *sheet, const struct profile *profile)
{
    const struct process *most = NULL;
    FOR_EACH (process, profile->processes)
        if (pinning_matters(process) &&
            (!most || process->pinning.pinned_bytes > most->pinning.pinned_bytes))
            most = process;
    if (!most)
        return;
    write_text(&sheet->line, "in ");
    write_name_among(&sheet->line, most, profile);
    write_text(&sheet->line, ", ");
    write_pinning(&sheet->line, most);
    sheet_line(sheet, "Pinned", INK_PLAIN);
}

static void write_most_mapped(struct sheet *sheet, const struct profile *profile, bool leads)
{
    const struct process *most = most_mapped_process(profile);
    if (!most || leads != mapped_leads_among(profile))
        return;
    write_format(&sheet->line, "%s in ", as_bytes(own_metric(most, METRIC_MAPPED_PEAK)).text);
    write_name_among(&sheet->line, most, profile);
    write_text(&sheet->line, leads ? ": most memory is outside malloc" : ", at its peak");
    sheet_line(sheet, "Mapped", leads ? INK_STRONG : INK_PLAIN);
    if (leads)
        sheet_mapped_holders(sheet, most);
}

static void write_program(const struct table *table, const struct process_group *program)
{
    TABLE_ROW(table, program->name, as_count(program->runs).text,
              as_bytes(program->of[METRIC_PEAK]).text,
              as_bytes_or_dash(program->of[METRIC_MAX_RSS]).text,
              as_short_count(program->of[METRIC_ALLOCATIONS]).text,
              as_bytes(program->of[METRIC_ALLOCATED]).text);
}

/* Past `most_rows` the smallest programs fold into one row. */
static void write_program_table(struct writer *out, const struct profile *profile, size_t most_rows)
{
    g_autoptr(GPtrArray) programs = process_groups_new(profile, BY_PROGRAM);
    size_t shown = programs->len > most_rows ? most_rows - 1 : programs->len;
    g_autofree char *rest_name = g_strdup_printf("(%zu more)", programs->len - shown);
    struct process_group rest = {.name = rest_name};
    struct table table = TABLE_BEGIN(out, NAMES("Program", 20), FIGURES("Runs", 7),
                                     FIGURES("Largest peak", 12), FIGURES("Largest RSS", 11),
                                     FIGURES("Allocations", 11), FIGURES("Allocated", 9));
    for (size_t i = 0; i < programs->len; i++) {
        if (i < shown)
            write_program(&table, programs->pdata[i]);
        else
            process_group_add(&rest, programs->pdata[i]);
    }
    if (shown < programs->len)
        write_program(&table, &rest);
}

struct ranked {
    const struct process *process; /* first, for by_own_peak */
    int64_t rss_bytes;
    size_t rss_rank;
};

/* Lists each process that is among the first `top` by peak heap or by RSS, with both its ranks. */
static void write_process_table(struct writer *out, const struct profile *profile, size_t top)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    FOR_EACH (process, profile->processes)
        if (!process->merged.measured)
            g_array_append_vals(order, &(struct ranked){process, process->memory.max_rss_bytes, 0},
                                1);
    SORT_ITEMS(order, struct ranked, rss_bytes, LARGEST_FIRST);
    for (size_t i = 0; i < order->len; i++)
        g_array_index(order, struct ranked, i).rss_rank = i + 1;
    g_array_sort(order, by_own_peak);

    bool in_fleet = is_fleet(profile);
    struct table table = TABLE_BEGIN(out, NAMES("Process", PROCESS_COLUMNS), FIGURES("Pid", 7),
                                     FIGURES("Peak heap", 9), FIGURES("#", 4),
                                     FIGURES("Max RSS", 8), FIGURES("#", 4), FIGURES("Time", 7));
    for (size_t i = 0; i < order->len; i++) {
        const struct ranked *row = &g_array_index(order, struct ranked, i);
        if (i >= top && row->rss_rank > top)
            continue;
        const struct process *process = row->process;
        g_autofree char *command = short_command(process, in_fleet);
        TABLE_ROW(&table, command, as_digits(process->pid).text,
                  as_bytes(own_peak_bytes(process)).text, as_digits((int64_t)i + 1).text,
                  as_bytes_or_dash(row->rss_bytes).text,
                  row->rss_bytes ? as_digits((int64_t)row->rss_rank).text : "-",
                  as_duration(process->duration_ns).text);
    }
}

void tree_write(struct writer *out, const struct profile *profile, enum tree_length length)
{
    struct sheet sheet;
    sheet_begin(&sheet, out);
    int64_t values[GRAPH_COLUMNS];
    struct footprint footprint = combined_footprint(profile, values, GRAPH_COLUMNS);
    write_heading(&sheet, profile, footprint.duration_ns);
    write_most_mapped(&sheet, profile, true);

    const struct process *largest = largest_process(profile);
    write_format(&sheet.line, "%s in ", as_bytes(own_peak_bytes(largest)).text);
    write_name_among(&sheet.line, largest, profile);
    sheet_line(&sheet, "Peak heap", INK_STRONG);
    write_format(&sheet.line, "about %s, at %s (an estimate)", as_bytes(footprint.peak_bytes).text,
                 as_duration(footprint.peak_time_ns).text);
    sheet_line(&sheet, "Together", INK_PLAIN);
    sheet_graph(&sheet, values, footprint.peak_bytes);
    write_totals(&sheet, profile);
    write_most_mapped(&sheet, profile, false);
    sheet_swapped_allocator(&sheet, largest);
    write_most_pinned(&sheet, profile);
    mention_merged(&sheet, profile);
    write_troubles(&sheet, profile, rooms[length].troubles);
    write_program_table(out, profile, rooms[length].programs);
    write_process_table(out, profile, rooms[length].top_processes);
}

/* Pids repeat from host to host. A host's name is used only if a shell needs no quotes for it. */
void tree_write_next(struct writer *out, const struct profile *profile, const char *saved_at)
{
    const struct process *largest =
        mapped_leads_among(profile) ? most_mapped_process(profile) : largest_process(profile);
    g_autoptr(GString) option = g_string_new("--process=");
    if (is_fleet(profile) && largest->rank != NO_RANK)
        g_string_append_printf(option, "rank:%ld", largest->rank);
    else if (is_fleet(profile) &&
             g_regex_match_simple("\\A[\\w.-]+\\z", largest->host, G_REGEX_RAW, 0))
        g_string_append(option, largest->host);
    else
        g_string_append_printf(option, "%ld", largest->pid);
    write_next_command(out, option->str, saved_at);
}
