#include "stats/count/tasks.h"

#include "stats/count/arena.h"
#include "stats/record/names.h"

#define FOR_EACH_TASK(task, scopes)                                               \
    for (struct task *task = (scopes)->tasks,                                     \
                     *end = task + smaller((scopes)->task_depth, MAX_TASK_DEPTH); \
         task < end; task++)

static struct stored_span *open_span(struct task *task)
{
    return &task->story.spans[task->story.span_count - 1];
}

static int64_t growth_of(const struct arena *arena, const struct task *task)
{
    return arena_net_bytes(arena) - task->start_net_bytes;
}

/* The last cell takes whatever does not fit. */
static struct stored_task_cell *cell_for(struct stored_task *story, uint32_t phase, uint32_t tag)
{
    for (uint32_t i = 0; i < story->cell_count; i++) {
        if (story->cells[i].phase == phase && story->cells[i].tag == tag)
            return &story->cells[i];
    }
    if (story->cell_count == MAX_TASK_CELLS - 1)
        phase = tag = OTHER_ROW;
    if (story->cell_count < MAX_TASK_CELLS)
        story->cells[story->cell_count++] = (struct stored_task_cell){.phase = phase, .tag = tag};
    return &story->cells[story->cell_count - 1];
}

static void book(struct scopes *scopes, uint32_t phase, uint32_t tag, int64_t bytes)
{
    scopes->booked_net_bytes += bytes;
    FOR_EACH_TASK (task, scopes)
        cell_for(&task->story, phase, tag)->net_bytes += bytes;
}

void tasks_book_drift(struct arena *arena)
{
    int64_t drift = arena_net_bytes(arena) - arena->scopes.booked_net_bytes;
    if (drift != 0)
        book(&arena->scopes, arena->place.phase, arena->place.tag, drift);
}

void tasks_book_free(struct arena *arena, const struct origin *origin, int64_t bytes)
{
    book(&arena->scopes, origin->phase, origin->tag, -bytes);
}

void tasks_note_crest(struct arena *arena)
{
    struct scopes *scopes = &arena->scopes;
    tasks_book_drift(arena);
    for (uint32_t depth = 0; depth < scopes->phase_depth; depth++)
        scopes->phases[depth].peak_net_bytes =
            larger(scopes->phases[depth].peak_net_bytes, arena_net_bytes(arena));
    FOR_EACH_TASK (task, scopes) {
        int64_t growth = growth_of(arena, task);
        open_span(task)->peak_bytes = larger(open_span(task)->peak_bytes, growth);
        if (growth <= task->story.figures.peak_bytes)
            continue;
        task->story.figures.peak_bytes = growth;
        for (uint32_t i = 0; i < task->story.cell_count; i++)
            task->story.cells[i].at_peak_bytes = task->story.cells[i].net_bytes;
    }
}

static void lower_mark(const struct arena *arena, int64_t *mark, int64_t net_bytes)
{
    *mark = smaller(*mark, arena_mark_at(arena, net_bytes));
}

void tasks_aim(struct arena *arena)
{
    struct scopes *scopes = &arena->scopes;
    struct marks *marks = &arena->marks;
    if (scopes->phase_depth > 0)
        lower_mark(arena, &marks->crest, scopes->phases[scopes->phase_depth - 1].peak_net_bytes);
    FOR_EACH_TASK (task, scopes) {
        lower_mark(arena, &marks->crest, task->start_net_bytes + open_span(task)->peak_bytes);
        if (task->limit_bytes)
            lower_mark(arena, &marks->ceiling, task->start_net_bytes + task->limit_bytes);
    }
}

static void end_span(const struct arena *arena, struct task *task, int64_t time_ns)
{
    struct tally tally = arena_tally(arena);
    open_span(task)->end_ns = time_ns;
    open_span(task)->end_bytes = growth_of(arena, task);
    open_span(task)->live_blocks = tally_level(&tally).blocks - tally_level(&task->start).blocks;
}

static void start_span(const struct arena *arena, struct task *task, int64_t time_ns)
{
    /* The last span runs to the task's end, under "other". */
    bool is_last = task->story.span_count == MAX_TASK_SPANS - 1;
    task->story.spans[task->story.span_count++] = (struct stored_span){
        .phase = is_last ? OTHER_ROW : arena->place.phase,
        .depth = (uint32_t)larger((int64_t)arena->scopes.phase_depth - task->phase_depth, 0),
        .start_ns = time_ns,
        .start_bytes = growth_of(arena, task),
        .peak_bytes = growth_of(arena, task),
    };
}

void tasks_start_span(struct arena *arena)
{
    int64_t time_ns = arena->record->host.now_ns();
    tasks_note_crest(arena);
    FOR_EACH_TASK (task, &arena->scopes) {
        if (task->story.span_count < MAX_TASK_SPANS) {
            end_span(arena, task, time_ns);
            start_span(arena, task, time_ns);
        }
    }
    tasks_aim(arena);
}

void task_begin(struct arena *arena, const char *name)
{
    struct scopes *scopes = &arena->scopes;
    tasks_book_drift(arena);
    if (scopes->task_depth++ >= MAX_TASK_DEPTH) {
        record_note(arena->record, SHORTFALL_NESTED_TOO_DEEP);
        return;
    }
    struct task *task = &scopes->tasks[scopes->task_depth - 1];
    task->story.name = name_recall(&scopes->task_names, arena->record, TABLE_TASK_NAMES, name);
    task->story.span_count = task->story.cell_count = 0;
    task->story.figures.peak_bytes = 0;
    task->start = arena_tally(arena);
    task->start_net_bytes = arena_net_bytes(arena);
    task->limit_bytes = 0;
    task->phase_depth = scopes->phase_depth;
    start_span(arena, task, arena->record->host.now_ns());
    tasks_aim(arena);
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
    end_span(arena, task, record->host.now_ns());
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
    tasks_note_crest(arena);
    struct tally tally = arena_tally(arena);
    task->story.figures.allocations = tally.allocations - task->start.allocations;
    task->story.figures.allocated_bytes = tally.allocated_bytes - task->start.allocated_bytes;
    task->story.figures.net_bytes = growth_of(arena, task);
    *figures = task->story.figures;
    add_to_name(arena->record, &task->story);
    keep_if_costly(arena, task);
    scopes->task_depth--;
    /* Marks that are too low only cost one call the long way, so they are left. */
    return true;
}

void task_set_limit(struct arena *arena, int64_t limit_bytes)
{
    struct scopes *scopes = &arena->scopes;
    if (scopes->task_depth > 0 && scopes->task_depth <= MAX_TASK_DEPTH) {
        scopes->tasks[scopes->task_depth - 1].limit_bytes = limit_bytes;
        arena_aim(arena);
    }
}

struct task *task_over_limit(struct arena *arena, int64_t growth_bytes)
{
    FOR_EACH_TASK (task, &arena->scopes) {
        if (task->limit_bytes && growth_bytes > task->limit_bytes - growth_of(arena, task))
            return task;
    }
    return NULL;
}
