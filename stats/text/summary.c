#include "stats/text/summary.h"

#include "stats/text/cost_table.h"
#include "stats/text/graph.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"
#include "stats/text/sheet.h"
#include "stats/text/site_summary.h"
#include "stats/text/stage_table.h"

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
    write_format(line, " after %s%s", as_duration(process->duration_ns).text,
                 process->end_unseen ? " or more" : "");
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
    if (process->merged.measured) {
        write_format(&sheet->line, "%s in the largest", as_bytes(totals->peak_bytes).text);
        sheet_line(sheet, "Peak heap", INK_STRONG);
        return;
    }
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
        write_format(line, ", %s max RSS%s", as_bytes(memory->max_rss_bytes).text,
                     process->end_unseen ? " or more" : "");
    sheet_line(sheet, "Memory", INK_PLAIN);
}

static void write_limit(struct sheet *sheet, const struct limit_event *limit)
{
    struct writer *line = &sheet->line;
    write_text(line, as_bytes(limit->limit_bytes).text);
    if (limit->task && *limit->task) {
        write_text(line, " for task ");
        write_clipped(line, limit->task, NAME_COLUMNS);
    }
    write_format(line, " was met at %s, by a request for %s with %s live",
                 as_duration(limit->time_ns).text, as_bytes(limit->request_bytes).text,
                 as_bytes(limit->live_bytes).text);
    sheet_line(sheet, "Limit", INK_WARNING);
}

static void write_change(struct sheet *sheet, const struct epoch_row *epoch)
{
    struct writer *line = &sheet->line;
    write_format(line, "%s in the %s since ",
                 as_bytes_change(epoch->after_bytes - epoch->before_bytes).text,
                 as_duration(epoch->end_ns - epoch->start_ns).text);
    if (epoch->number > 1)
        write_format(line, "snapshot %ld", epoch->number - 1);
    else
        write_text(line, "the start");
    write_format(line, ": %s to %s", as_bytes(epoch->before_bytes).text,
                 as_bytes(epoch->after_bytes).text);
    sheet_line(sheet, "Change", INK_STRONG);
    write_format(line, "%s allocated, %s kept, %s freed; peak %s",
                 as_bytes(epoch->allocated_bytes).text, as_bytes(epoch->kept_bytes).text,
                 as_bytes(epoch->freed_bytes).text, as_bytes(epoch->peak_bytes).text);
    sheet_line(sheet, "", INK_PLAIN);
}

/* Why the summary is being written: a limit was met, or a snapshot closed an epoch. */
static void write_occasion(struct sheet *sheet, const struct process *process)
{
    FOR_EACH (epoch, process->epochs)
        if (process->snapshot && epoch->number == process->snapshot)
            write_change(sheet, epoch);
    if (process->limit.measured)
        write_limit(sheet, &process->limit);
}

static void write_top_tag(struct sheet *sheet, const struct process *process)
{
    const struct tag_row *top = process->tags.rows;
    FOR_EACH (tag, process->tags)
        if (tag->cost.at_peak_bytes > top->cost.at_peak_bytes)
            top = tag;
    if (top->cost.at_peak_bytes <= 0)
        return;
    write_clipped(&sheet->line, top->name, NAME_COLUMNS);
    write_format(&sheet->line, " held %s at the peak (%s)", as_bytes(top->cost.at_peak_bytes).text,
                 as_share(top->cost.at_peak_bytes, process->totals.peak_bytes).text);
    if (process->tags.count > 1)
        write_format(&sheet->line, ", the most of %zu tags", process->tags.count);
    sheet_line(sheet, "Tag", INK_PLAIN);
}

static void write_leaks(struct sheet *sheet, const struct leaks *leaks)
{
    struct writer *line = &sheet->line;
    int64_t lost_blocks = leaks->lost_blocks - leaks->suppressed_blocks;
    if (lost_blocks > 0)
        write_holding(line, leaks->lost_bytes - leaks->suppressed_bytes, lost_blocks);
    else
        write_text(line, "nothing");
    write_format(line, " lost, %s still reachable", as_bytes(leaks->reachable_bytes).text);
    if (leaks->suppressed_blocks)
        write_format(line, ", %s suppressed", as_bytes(leaks->suppressed_bytes).text);
    if (leaks->incomplete)
        write_text(line, "; incomplete, as a thread could not be stopped");
    sheet_line(sheet, "Leaks", lost_blocks > 0 || leaks->incomplete ? INK_WARNING : INK_PLAIN);
}

static void write_peak_gap(struct sheet *sheet, const struct process *process)
{
    int64_t counted_bytes = process->totals.peak_bytes + mapped_bytes_in_use(process);
    int64_t gap_bytes = process->memory.max_rss_bytes - counted_bytes;
    if (gap_bytes <= larger(NOTABLE_GAP_BYTES, counted_bytes))
        return;
    write_format(&sheet->line, "max RSS is %s above the peak heap%s code, stacks, freed memory%s",
                 as_bytes(gap_bytes).text,
                 mapped_matters(process) ? " and mapped memory, which leave out"
                                         : ", which leaves out",
                 process->mapped.measured ? " and what is mapped without libc"
                                          : " and what the program maps itself");
    if (!mapped_leads(process) && is_python(process))
        write_text(&sheet->line, "; " PYTHON_HINT);
    sheet_line(sheet, "RSS gap", INK_PLAIN);
}

static void write_gap(struct sheet *sheet, const struct process *process)
{
    if (gap_matters(process)) {
        write_residency_cause(&sheet->line, process);
        sheet_line(sheet, "RSS gap", INK_PLAIN);
    } else {
        write_peak_gap(sheet, process);
    }
}

/* What was tagged, lost, or resident beyond the heap. */
static void write_notices(struct sheet *sheet, const struct process *process)
{
    /* What an attached process had before explains any gap. */
    if (!process->attachment.measured)
        write_gap(sheet, process);
    if (pinning_matters(process)) {
        write_pinning(&sheet->line, process);
        sheet_line(sheet, "Pinned", INK_PLAIN);
    }
    if (process->tags.count > 0)
        write_top_tag(sheet, process);
    if (process->leaks.measured)
        write_leaks(sheet, &process->leaks);
}

static void write_warnings(struct sheet *sheet, const struct process *process, size_t most)
{
    for (size_t i = 0; i < process->warnings.count && i < most; i++) {
        if (process->warnings.rows[i] == process_attach_warning(process))
            continue;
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
    if (process_attach_warning(process)) {
        write_text(&sheet->line, process_attach_warning(process));
        sheet_line(sheet, "Attached", INK_STRONG);
    }
    write_occasion(sheet, process);
    if (mapped_leads(process))
        sheet_mapped_lead(sheet, process);
    if (process->merged.measured) {
        write_merged(&sheet->line, &process->merged);
        sheet_line(sheet, "Merged", INK_PLAIN);
    }
    write_peak(sheet, process);
    write_totals(sheet, process);
    write_memory(sheet, process);
    if (!mapped_leads(process))
        sheet_mapped_aside(sheet, process);
    sheet_swapped_allocator(sheet, process);
    FOR_EACH_METRIC (metric, summary)
        sheet_metric(sheet, metric, process_metric(process, metric));
    write_notices(sheet, process);
    write_warnings(sheet, process, room.warnings);
    write_stage_table(sheet->out, process);
    write_phase_table(sheet->out, process, room.phases, scratch);
    write_arena_table(sheet->out, process, room.arenas, scratch);
}

void summary_write(struct writer *out, const struct process *process, const char *saved_at,
                   struct scratch *scratch)
{
    struct sheet sheet;
    sheet_begin(&sheet, out);
    /* The two tables share ten rows, or half as many if the heap is the lesser part. */
    struct room room = {.phases = 10, .arenas = 4, .warnings = 2};
    if (mapped_leads(process))
        room = (struct room){room.phases / 2, room.arenas / 2, room.warnings};
    room.phases -= (size_t)smaller((int64_t)process->arenas.count, (int64_t)room.arenas);
    write_body(&sheet, process, room, scratch);
    site_summary_write(out, process);
    if (!saved_at)
        return;
    write_next_command(out, "", saved_at);
    if (process->sites.rows.count + process->sites.mapped_rows.count > 0 &&
        process->sites.mode != STACKS_NONE && !process->sites.resolved) {
        write_text(&sheet.line, "adds source lines, callers and more");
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
