#include "report/formats/text/sections.h"

static void write_costly_task(struct writer *out, const struct costly_task *task)
{
    write_remark(out, "Task %s, on thread %s from %s for %s: peak %s, %s allocated, net %s.",
                 task->name, task->thread, as_duration(task->start_ns).text,
                 as_duration(task->end_ns - task->start_ns).text,
                 as_bytes(task->figures.peak_bytes).text,
                 as_bytes(task->figures.allocated_bytes).text,
                 as_bytes_change(task->figures.net_bytes).text);
    if (task->spans.count > 1)
        write_span_table(out, task->spans.rows, task->spans.count);
    if (task->cells.count < 2)
        return;
    struct table table =
        TABLE_BEGIN(out, NAMES("Phase", 24), NAMES("Tag", 24), FIGURES("At its peak", 11));
    FOR_EACH (cell, task->cells)
        TABLE_ROW(&table, cell->phase, cell->tag && *cell->tag ? cell->tag : "-",
                  as_bytes(cell->at_peak_bytes).text);
}

void write_tasks_section(struct writer *out, const struct process *process)
{
    if (process->tasks.count == 0)
        return;
    write_section_title(out, "Tasks",
                        "A task counts its own thread's calls. The costliest follow the totals.");
    struct table table =
        TABLE_BEGIN(out, NAMES("Task", 19), FIGURES("Runs", 11), FIGURES("Top peak", 8),
                    FIGURES("Allocations", 11), FIGURES("Allocated", 9), FIGURES("Net growth", 10));
    FOR_EACH (task, process->tasks)
        TABLE_ROW(&table, task->name, as_short_count(task->count).text,
                  as_bytes(task->figures.peak_bytes).text,
                  as_short_count(task->figures.allocations).text,
                  as_bytes(task->figures.allocated_bytes).text,
                  as_bytes_change(task->figures.net_bytes).text);
    FOR_EACH (task, process->costliest_tasks)
        write_costly_task(out, task);
}
