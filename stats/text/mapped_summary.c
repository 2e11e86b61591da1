#include "stats/text/mapped_summary.h"

#include "stats/text/graph.h"
#include "stats/text/site_summary.h"

#define LEAST_MENTIONED_BYTES MIB
#define LEAST_LEADING_BYTES (4 * MIB)

int64_t mapped_bytes_in_use(const struct process *process)
{
    const struct mapped *mapped = &process->mapped;
    int64_t bytes = mapped->peak_bytes;
    if (process->memory.max_rss_bytes > 0)
        bytes = smaller(bytes, process->memory.max_rss_bytes - process->totals.peak_bytes);
    if (mapped->resident_bytes != NOT_READ)
        bytes = mapped->resident_bytes + larger(smaller(bytes - mapped->resident_bytes,
                                                        mapped->peak_bytes - mapped->live_bytes),
                                                0);
    return larger(bytes, 0);
}

bool mapped_matters(const struct process *process)
{
    return process->mapped.peak_bytes >= LEAST_MENTIONED_BYTES;
}

bool mapped_outweighs(const struct process *process, int64_t heap_bytes)
{
    return mapped_bytes_in_use(process) > larger(heap_bytes, LEAST_LEADING_BYTES);
}

/* "96.0 MiB at exit, 80.0 MiB of it resident; 1.00 GiB more is reserved" */
static void write_mapped_now(struct writer *line, const struct process *process)
{
    const struct mapped *mapped = &process->mapped;
    const char *moment = moment_title(process);
    write_format(line, "%s %c%s", as_bytes(mapped->live_bytes).text, *moment - 'A' + 'a',
                 moment + 1);
    if (mapped->live_bytes > 0 && mapped->resident_bytes != NOT_READ)
        write_format(line, ", %s of it resident", as_bytes(mapped->resident_bytes).text);
    if (mapped->reserved_bytes >= LEAST_MENTIONED_BYTES)
        write_format(line, "; %s more is reserved", as_bytes(mapped->reserved_bytes).text);
    if (mapped->file_bytes >= LEAST_MENTIONED_BYTES)
        write_format(line, "; %s more is files", as_bytes(mapped->file_bytes).text);
}

void sheet_mapped_holders(struct sheet *sheet, const struct process *process)
{
    FOR_EACH (holder, process->sites.mapped_holders) {
        bool is_first = holder == process->sites.mapped_holders.rows;
        if (!is_first && holder->bytes < holder->whole_bytes / 100)
            break;
        write_format(sheet->out, "%-*s%-9s%4s  ", LABEL_COLUMNS, is_first ? "Mapped by" : "",
                     as_bytes(holder->bytes).text,
                     as_share(holder->bytes, holder->whole_bytes).text);
        write_holder(sheet->out, holder);
    }
}

void sheet_mapped_lead(struct sheet *sheet, const struct process *process)
{
    const struct mapped *mapped = &process->mapped;
    write_format(&sheet->line, "%s at its peak, at %s: most memory is outside malloc",
                 as_bytes(mapped->peak_bytes).text, as_duration(mapped->peak_time_ns).text);
    sheet_line(sheet, "Mapped", INK_STRONG);
    if (process->timeline.count > 0) {
        int64_t values[GRAPH_COLUMNS];
        mapped_columns(process, values, GRAPH_COLUMNS);
        sheet_graph(sheet, values, mapped->peak_bytes);
    }
    write_mapped_now(&sheet->line, process);
    sheet_line(sheet, "", INK_PLAIN);
    sheet_mapped_holders(sheet, process);
    if (is_python(process)) {
        write_text(&sheet->line, PYTHON_HINT);
        sheet_line(sheet, "", INK_FAINT);
    }
    write_text(sheet->out, "\n");
}

void sheet_mapped_aside(struct sheet *sheet, const struct process *process)
{
    const struct mapped *mapped = &process->mapped;
    if (!mapped_matters(process) &&
        larger(mapped->reserved_bytes, mapped->file_bytes) < LEAST_LEADING_BYTES)
        return;
    write_format(&sheet->line, "%s at its peak, ", as_bytes(mapped->peak_bytes).text);
    write_mapped_now(&sheet->line, process);
    sheet_line(sheet, "Mapped", INK_PLAIN);
}
