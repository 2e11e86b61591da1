/* The timeline, spans, epochs and tasks of a profile. */
#include "stats/count/epochs.h"
#include "stats/read/collection.h"
#include "stats/sort.h"

static bool collect_timeline(const struct collection *collection)
{
    struct process *process = collection->process;
    uint32_t points = (uint32_t)collection->copy->header->history.point_count;
    if (!LIST_RESERVE(process->timeline, collection->scratch, points))
        return false;
    for (uint32_t row = 0; row < points; row++) {
        struct timeline_point point =
            *(const struct timeline_point *)table_row(collection->copy, TABLE_TIMELINE, row);
        /* A running process may add a point after the rest of its record was copied. */
        point.time_ns = smaller(point.time_ns, process->duration_ns);
        /* A kill in the middle of a merge leaves some points twice. */
        size_t count = process->timeline.count;
        if (count == 0 || point.time_ns > process->timeline.rows[count - 1].time_ns)
            process->timeline.rows[process->timeline.count++] = point;
    }
    return true;
}

static struct span_row span_figures(const struct collection *collection,
                                    const struct stored_span *span)
{
    return (struct span_row){
        .phase = collection->names[TABLE_PHASES][span->phase],
        .depth = span->depth,
        .start_ns = span->start_ns,
        .end_ns = span->end_ns,
        .start_bytes = span->start_bytes,
        .end_bytes = span->end_bytes,
        .peak_bytes = span->peak_bytes,
        .spike_bytes = larger(span->peak_bytes - larger(span->start_bytes, span->end_bytes), 0),
        .live_blocks = span->live_blocks,
    };
}

static bool collect_spans(const struct collection *collection)
{
    struct process *process = collection->process;
    int64_t closed = collection->copy->header->history.closed_spans;
    int64_t kept = smaller(closed, table_rows(collection->copy, TABLE_SPANS));
    if (!LIST_RESERVE(process->spans, collection->scratch, (size_t)kept))
        return false;
    process->dropped_spans = closed - kept;
    for (int64_t number = closed - kept; number < closed; number++) {
        const struct stored_span *span =
            table_row(collection->copy, TABLE_SPANS, (uint32_t)(number % kept));
        process->spans.rows[process->spans.count++] = span_figures(collection, span);
    }
    return true;
}

static bool collect_epochs(const struct collection *collection,
                           const struct stored_epoch *open_epoch)
{
    struct process *process = collection->process;
    uint32_t closed = table_rows(collection->copy, TABLE_EPOCHS);
    if (!LIST_RESERVE(process->epochs, collection->scratch, closed + 1))
        return false;
    for (uint32_t row = 0; row <= closed; row++) {
        const struct stored_epoch *epoch =
            row < closed ? table_row(collection->copy, TABLE_EPOCHS, row) : open_epoch;
        process->epochs.rows[row] = epoch_figures(collection->copy, row, epoch);
        process->epochs.rows[row].label =
            scratch_text(collection->scratch, epoch->label, NAME_BYTES - 1);
    }
    process->epochs.count = closed + 1;
    return true;
}

static int by_task_peak(const void *a, const void *b)
{
    return descending(((const struct task_row *)a)->figures.peak_bytes,
                      ((const struct task_row *)b)->figures.peak_bytes);
}

static bool collect_tasks(const struct collection *collection)
{
    struct process *process = collection->process;
    uint32_t names = table_rows(collection->copy, TABLE_TASK_NAMES);
    if (!LIST_RESERVE(process->tasks, collection->scratch, names))
        return false;
    for (uint32_t row = 0; row < names; row++) {
        const struct stored_task_name *task = table_row(collection->copy, TABLE_TASK_NAMES, row);
        if (task->count > 0)
            process->tasks.rows[process->tasks.count++] = (struct task_row){
                collection->names[TABLE_TASK_NAMES][row], task->count, task->figures};
    }
    LIST_SORT(process->tasks, by_task_peak);
    return true;
}

static bool tell_story(const struct collection *collection, const struct stored_task *story,
                       struct costly_task *task)
{
    *task =
        (struct costly_task){.name = collection->names[TABLE_TASK_NAMES][story->name],
                             .thread = collection->names[TABLE_THREAD_NAMES][story->thread_name],
                             .figures = story->figures};
    if (!LIST_RESERVE(task->spans, collection->scratch, story->span_count) ||
        !LIST_RESERVE(task->cells, collection->scratch, story->cell_count))
        return false;
    for (uint32_t i = 0; i < story->span_count; i++) {
        task->spans.rows[task->spans.count++] = span_figures(collection, &story->spans[i]);
        task->start_ns = story->spans[0].start_ns;
        task->end_ns = story->spans[i].end_ns;
    }
    for (const struct stored_task_cell *cell = story->cells;
         cell < story->cells + story->cell_count; cell++) {
        if (cell->at_peak_bytes != 0)
            task->cells.rows[task->cells.count++] =
                (struct task_cell){collection->names[TABLE_PHASES][cell->phase],
                                   collection->names[TABLE_TAGS][cell->tag], cell->at_peak_bytes};
    }
    return true;
}

static int by_costly_peak(const void *a, const void *b)
{
    return descending(((const struct costly_task *)a)->figures.peak_bytes,
                      ((const struct costly_task *)b)->figures.peak_bytes);
}

static bool collect_costliest_tasks(const struct collection *collection)
{
    struct process *process = collection->process;
    uint32_t count = table_rows(collection->copy, TABLE_COSTLY_TASKS);
    if (!LIST_RESERVE(process->costliest_tasks, collection->scratch, count))
        return false;
    process->costliest_tasks.count = count;
    for (uint32_t row = 0; row < count; row++) {
        if (!tell_story(collection, table_row(collection->copy, TABLE_COSTLY_TASKS, row),
                        &process->costliest_tasks.rows[row]))
            return false;
    }
    LIST_SORT(process->costliest_tasks, by_costly_peak);
    return true;
}

bool collect_history(struct collection *collection, struct stored_epoch open_epoch)
{
    collection->process->current_phase =
        collection->names[TABLE_PHASES][collection->copy->header->history.span.phase];
    return collect_timeline(collection) && collect_spans(collection) &&
           collect_epochs(collection, &open_epoch) && collect_tasks(collection) &&
           collect_costliest_tasks(collection);
}
