#include "stats/text/summary.h"

#include "stats/text/cost_table.h"
#include "stats/text/graph.h"
#include "stats/text/notices.h"
#include "stats/text/site_summary.h"
#include "stats/text/units.h"

/* How much of each list is shown. */
struct room {
    size_t phases;
    size_t arenas;
    size_t warnings;
};

static void write_heading(struct sheet *sheet, const struct process *process)
{
    struct writer *line = &sheet->line;
    write_process_name(line, process);
    if (process->snapshot) {
        write_format(line, ", snapshot %ld", process->snapshot);
        if (process->label && *process->label) {
            write_text(line, " \"");
            write_clipped(line, process->label, NAME_COLUMNS);
            write_text(line, "\"");
        }
    } else {
        write_text(line, " ");
        write_ending(line, process);
    }
    write_format(line, " after %s", as_duration(process->duration_ns).text);
    bool interrupted = process->state == PROCESS_RUNNING || process->state == PROCESS_KILLED;
    if (interrupted && process->current_phase && *process->current_phase) {
        write_text(line, ", in phase ");
        write_clipped(line, process->current_phase, NAME_COLUMNS);
    }
    sheet_heading(sheet);
}

static void write_peak(struct sheet *sheet, const struct process *process)
{
    const struct totals *totals = &process->totals;
    if (!totals->allocations && !totals->inherited_blocks && !totals->peak_bytes) {
        write_text(&sheet->line, "0 B: it was measured, and allocated nothing");
        sheet_line(sheet, "Peak heap", INK_STRONG);
        return;
    }
    write_holding(&sheet->line, totals->peak_bytes, totals->peak_blocks);
    write_format(&sheet->line, ", at %s", as_duration(totals->peak_time_ns).text);
    if (totals->peak_error_bytes)
        write_format(&sheet->line, " (to within %s)", as_bytes(totals->peak_error_bytes).text);
    sheet_line(sheet, "Peak heap", INK_STRONG);
    if (process->timeline.count > 0 && totals->peak_bytes > 0) {
        int64_t values[GRAPH_COLUMNS];
        footprint_columns(process, values, GRAPH_COLUMNS);
        sheet_graph(sheet, values, totals->peak_bytes);
    }
}

static void write_totals(struct sheet *sheet, const struct process *process)
{
    const struct totals *totals = &process->totals;
    write_holding(&sheet->line, totals->live_bytes, totals->live_blocks);
    sheet_line(sheet, moment_title(process), INK_PLAIN);
    if (totals->inherited_blocks) {
        write_holding(&sheet->line, totals->inherited_bytes, totals->inherited_blocks);
        write_format(&sheet->line, " from pid %ld, included above", process->ppid);
        sheet_line(sheet, "Inherited", INK_PLAIN);
    }
    write_calls(&sheet->line, totals);
    sheet_line(sheet, "Calls", INK_PLAIN);
}

static void write_memory(struct sheet *sheet, const struct process *process)
{
    struct writer *line = &sheet->line;
    const struct memory *memory = &process->memory;
    write_format(line, "%s allocated", as_bytes(process->totals.allocated_bytes).text);
    if (memory->mapped_bytes)
        write_format(line, ", %s mapped", as_bytes(memory->mapped_bytes).text);
    if (process->allocator && *process->allocator) {
        write_text(line, " by ");
        write_clipped(line, process->allocator, NAME_COLUMNS);
    }
    if (memory->max_rss_bytes)
        write_format(line, ", %s max RSS", as_bytes(memory->max_rss_bytes).text);
    sheet_line(sheet, "Memory", INK_PLAIN);
}

static void write_warnings(struct sheet *sheet, const struct process *process, size_t most)
{
    for (size_t i = 0; i < process->warnings.count && i < most; i++) {
        write_text(&sheet->line, process->warnings.rows[i]);
        if (i + 1 == most && process->warnings.count > most)
            write_format(&sheet->line, " (The report has %zu more.)",
                         process->warnings.count - most);
        sheet_line(sheet, "Warning", INK_WARNING);
    }
}

static void write_body(struct sheet *sheet, const struct process *process, struct room room,
                       struct scratch *scratch)
{
    write_heading(sheet, process);
    write_occasion(sheet, process);
    write_peak(sheet, process);
    write_totals(sheet, process);
    write_memory(sheet, process);
    FOR_EACH_METRIC (metric, summary)
        sheet_metric(sheet, metric, process_metric(process, metric));
    write_notices(sheet, process);
    write_warnings(sheet, process, room.warnings);
    write_phase_table(sheet->out, process, room.phases, scratch);
    write_arena_table(sheet->out, process, room.arenas, scratch);
}

void summary_write(struct writer *out, const struct process *process, const char *saved_at,
                   struct scratch *scratch)
{
    struct sheet sheet;
    sheet_begin(&sheet, out);
    /* The two tables share ten rows. */
    size_t arenas = (size_t)smaller((int64_t)process->arenas.count, 4);
    write_body(&sheet, process, (struct room){.phases = 10 - arenas, .arenas = 4, .warnings = 2},
               scratch);
    site_summary_write(out, process);
    if (!saved_at)
        return;
    write_next_command(out, "", saved_at);
    if (process->sites.rows.count > 0 && !process->sites.resolved) {
        write_text(&sheet.line, "names the functions that hold the memory");
        sheet_line(&sheet, "", INK_FAINT);
    }
}

void summary_write_in_full(struct writer *out, const struct process *process,
                           struct scratch *scratch)
{
    struct sheet sheet;
    sheet_begin(&sheet, out);
    write_body(&sheet, process, (struct room){SIZE_MAX, SIZE_MAX, SIZE_MAX}, scratch);
}
