#include "report/formats/text/tree.h"

#include "report/analysis/footprint.h"
#include "report/analysis/processes.h"
#include "report/formats/text/tree_tables.h"
#include "stats/text/sheet.h"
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

/* Describes what went wrong in a process, and returns its label, or NULL if all was well. */
static const char *describe_trouble(struct writer *line, const struct process *process)
{
    const struct leaks *leaks = &process->leaks;
    if (process->state == PROCESS_KILLED) {
        write_format(line, " ended with %s live", as_bytes(process->totals.live_bytes).text);
        return "Killed";
    }
    if (process->limit.measured) {
        write_format(line, " met its limit of %s", as_bytes(process->limit.limit_bytes).text);
        return "Limit";
    }
    if (leaks->lost_blocks > leaks->suppressed_blocks) {
        write_text(line, " lost ");
        write_holding(line, leaks->lost_bytes - leaks->suppressed_bytes,
                      leaks->lost_blocks - leaks->suppressed_blocks);
        return "Leaks";
    }
    if (process->warnings.count > 0) {
        write_format(line, ": %s", process->warnings.rows[0]);
        return "Warning";
    }
    return NULL;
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
    char nowhere[1];
    struct writer discard = writer_to_text(nowhere, sizeof nowhere);
    FOR_EACH (process, profile->processes)
        if (describe_trouble(&discard, process))
            g_ptr_array_add(troubled, process);
    g_ptr_array_sort(troubled, by_own_peak);
    for (size_t i = 0; i < MIN(troubled->len, most); i++) {
        write_name_among(&sheet->line, troubled->pdata[i], profile);
        sheet_line(sheet, describe_trouble(&sheet->line, troubled->pdata[i]), INK_WARNING);
    }
    if (troubled->len > most) {
        write_format(&sheet->line, "and %zu more with something to report", troubled->len - most);
        sheet_line(sheet, "", INK_WARNING);
    }
}

void tree_write(struct writer *out, const struct profile *profile, enum tree_length length)
{
    struct sheet sheet;
    sheet_begin(&sheet, out);
    int64_t values[GRAPH_COLUMNS];
    struct footprint footprint = combined_footprint(profile, values, GRAPH_COLUMNS);
    write_heading(&sheet, profile, footprint.duration_ns);

    const struct process *largest = largest_process(profile);
    write_format(&sheet.line, "%s in ", as_bytes(own_peak_bytes(largest)).text);
    write_name_among(&sheet.line, largest, profile);
    sheet_line(&sheet, "Peak heap", INK_STRONG);
    write_format(&sheet.line, "about %s, at %s (an estimate)", as_bytes(footprint.peak_bytes).text,
                 as_duration(footprint.peak_time_ns).text);
    sheet_line(&sheet, "Together", INK_PLAIN);
    sheet_graph(&sheet, values, footprint.peak_bytes);
    write_totals(&sheet, profile);
    write_troubles(&sheet, profile, rooms[length].troubles);
    write_program_table(out, profile, rooms[length].programs);
    write_process_table(out, profile, rooms[length].top_processes);
}

/* Pids repeat from host to host. A host's name is used only if a shell needs no quotes for it. */
void tree_write_next(struct writer *out, const struct profile *profile, const char *saved_at)
{
    const struct process *largest = largest_process(profile);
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
