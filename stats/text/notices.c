#include "stats/text/notices.h"

#include "stats/strings.h"
#include "stats/text/resident_parts.h"
#include "stats/text/units.h"

/* Any small program has a few MiB of code and stacks resident. */
#define NOTABLE_GAP_BYTES (32 * MIB)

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

void write_occasion(struct sheet *sheet, const struct process *process)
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

static bool gap_matters(const struct residency *residency)
{
    int64_t gap_bytes = residency->rss_bytes - residency->live_bytes - residency->unsplit_bytes;
    return residency->measured && gap_bytes > larger(NOTABLE_GAP_BYTES, residency->live_bytes / 2);
}

/* Without this, an interpreter with pools of its own looks as if it were counted wrongly. */
static void write_peak_gap(struct sheet *sheet, const struct process *process)
{
    int64_t gap_bytes = process->memory.max_rss_bytes - process->totals.peak_bytes;
    if (gap_bytes <= larger(NOTABLE_GAP_BYTES, process->totals.peak_bytes))
        return;
    write_format(&sheet->line,
                 "max RSS is %s above the peak heap, which leaves out code, stacks, freed memory "
                 "and what the program maps itself",
                 as_bytes(gap_bytes).text);
    if (process->program && starts_with(process->program, "python"))
        write_text(&sheet->line, "; PYTHONMALLOC=malloc makes Python's small objects count");
    sheet_line(sheet, "RSS gap", INK_PLAIN);
}

void write_notices(struct sheet *sheet, const struct process *process)
{
    if (gap_matters(&process->residency)) {
        write_residency_cause(&sheet->line, &process->residency);
        sheet_line(sheet, "RSS gap", INK_PLAIN);
    } else {
        write_peak_gap(sheet, process);
    }
    if (process->tags.count > 0)
        write_top_tag(sheet, process);
    if (process->leaks.measured)
        write_leaks(sheet, &process->leaks);
}
