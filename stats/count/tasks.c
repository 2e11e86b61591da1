#include "stats/count/tasks.h"

#include "stats/count/counting.h"
#include "stats/count/phases.h"
#include "stats/count/task_highs.h"

void task_begin(struct arena *arena, const char *name)
{
    struct scopes *scopes = &arena->scopes;
    tasks_charge_change(arena);
    if (scopes->task_depth++ >= MAX_TASK_DEPTH) {
        record_note(arena->record, SHORTFALL_NESTED_TOO_DEEP);
        return;
    }
    arena->quick_owner = owner_tag(MAX_ARENAS);
    struct task *task = &scopes->tasks[scopes->task_depth - 1];
    task->story.name = name_recall(&scopes->task_names, arena->record, TABLE_TASK_NAMES, name);
    task->story.span_count = task->story.cell_count = 0;
    task->story.figures.peak_bytes = 0;
    task->start = arena_tally(arena);
    task->start_net_bytes = arena_net_bytes(arena);
    task->limit_bytes = 0;
    task->phase_depth = scopes->phase_depth;
    task_start_span(arena, task, arena->record->host.now_ns());
    tasks_lower_thresholds(arena);
}

static struct stored_task *costly_task_at(const struct record *record, uint32_t row)
{
    return table_row(record, TABLE_COSTLY_TASKS, row);
}

static struct stored_task *least_costly(const struct record *record)
{
    struct stored_task *least = NULL;
    for (uint32_t row = 0; row < table_rows(record, TABLE_COSTLY_TASKS); row++) {
        if (!least || costly_task_at(record, row)->figures.peak_bytes < least->figures.peak_bytes)
            least = costly_task_at(record, row);
    }
    return least;
}

static void keep_if_costly(struct arena *arena, struct task *task)
{
    struct record *record = arena->record;
    if (task->story.figures.peak_bytes <= shared_read(&record->least_costly_task_bytes))
        return;
    task_end_span(arena, task, record->host.now_ns());
    record_lock(record);
    task->story.thread_name = arena->stored->name;
    uint32_t row = table_append(record, TABLE_COSTLY_TASKS);
    struct stored_task *place = row == NO_ROW ? least_costly(record) : costly_task_at(record, row);
    if (place && place->figures.peak_bytes < task->story.figures.peak_bytes)
        *place = task->story;
    if (table_rows(record, TABLE_COSTLY_TASKS) == MAX_COSTLY_TASKS)
        shared_write(&record->least_costly_task_bytes, least_costly(record)->figures.peak_bytes);
    record_unlock(record);
}

static void add_to_name(struct record *record, const struct stored_task *story)
{
    struct stored_task_name *name = table_row(record, TABLE_TASK_NAMES, story->name);
    threads_add(&name->count, 1);
    if (story->figures.allocations) {
        threads_add(&name->figures.allocations, story->figures.allocations);
        threads_add(&name->figures.allocated_bytes, story->figures.allocated_bytes);
        threads_raise(&name->figures.peak_bytes, story->figures.peak_bytes);
    }
    if (story->figures.net_bytes)
        threads_add(&name->figures.net_bytes, story->figures.net_bytes);
}

bool task_end(struct arena *arena, struct task_figures *figures)
{
    struct scopes *scopes = &arena->scopes;
    if (scopes->task_depth == 0) {
        record_note(arena->record, SHORTFALL_UNBALANCED_TASK_END);
        return false;
    }
    if (scopes->task_depth > MAX_TASK_DEPTH) {
        scopes->task_depth--;
        return false;
    }
    struct task *task = &scopes->tasks[scopes->task_depth - 1];
    while (scopes->phase_depth > task->phase_depth &&
           scopes->phases[scopes->phase_depth - 1].in_task)
        scope_end_phase(arena);
    tasks_note_high(arena);
    struct tally tally = arena_tally(arena);
    task->story.figures.allocations = tally.allocations - task->start.allocations;
    task->story.figures.allocated_bytes = tally.allocated_bytes - task->start.allocated_bytes;
    task->story.figures.net_bytes = task_growth_bytes(arena, task);
    *figures = task->story.figures;
    add_to_name(arena->record, &task->story);
    keep_if_costly(arena, task);
    if (--scopes->task_depth == 0)
        arena->quick_owner = owner_tag(arena->row);
    /* Thresholds that are too low only cost one call the long way, so they are left. */
    return true;
}

void tasks_end_all(struct arena *arena)
{
    struct task_figures unwanted;
    while (arena->scopes.task_depth > 0)
        task_end(arena, &unwanted);
}

void task_set_limit(struct arena *arena, int64_t limit_bytes)
{
    struct scopes *scopes = &arena->scopes;
    if (scopes->task_depth > 0 && scopes->task_depth <= MAX_TASK_DEPTH) {
        scopes->tasks[scopes->task_depth - 1].limit_bytes = limit_bytes;
        arena_set_thresholds(arena);
    }
}

struct task *task_over_limit(struct arena *arena, int64_t growth_bytes)
{
    FOR_EACH_TASK (task, &arena->scopes) {
        if (task->limit_bytes && growth_bytes > task->limit_bytes - task_growth_bytes(arena, task))
            return task;
    }
    return NULL;
}
