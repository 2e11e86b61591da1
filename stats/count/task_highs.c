#include "stats/count/task_highs.h"

static struct stored_span *open_span(struct task *task)
{
    return &task->story.spans[task->story.span_count - 1];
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

static void charge(struct scopes *scopes, uint32_t phase, uint32_t tag, int64_t bytes)
{
    scopes->charged_net_bytes += bytes;
    FOR_EACH_TASK (task, scopes)
        cell_for(&task->story, phase, tag)->net_bytes += bytes;
}

void tasks_charge_change(struct arena *arena)
{
    int64_t change = arena_net_bytes(arena) - arena->scopes.charged_net_bytes;
    if (change != 0)
        charge(&arena->scopes, arena->place.phase, arena->place.tag, change);
}

void tasks_charge_free(struct arena *arena, const struct origin *origin, int64_t bytes)
{
    charge(&arena->scopes, origin->phase, origin->tag, -bytes);
}

void tasks_note_high(struct arena *arena)
{
    struct scopes *scopes = &arena->scopes;
    tasks_charge_change(arena);
    for (uint32_t depth = 0; depth < scopes->phase_depth; depth++)
        scopes->phases[depth].peak_net_bytes =
            larger(scopes->phases[depth].peak_net_bytes, arena_net_bytes(arena));
    FOR_EACH_TASK (task, scopes) {
        int64_t growth = task_growth_bytes(arena, task);
        open_span(task)->peak_bytes = larger(open_span(task)->peak_bytes, growth);
        if (growth <= task->story.figures.peak_bytes)
            continue;
        task->story.figures.peak_bytes = growth;
        for (uint32_t i = 0; i < task->story.cell_count; i++)
            task->story.cells[i].at_peak_bytes = task->story.cells[i].net_bytes;
    }
}

void tasks_lower_thresholds(struct arena *arena)
{
    struct scopes *scopes = &arena->scopes;
    if (scopes->phase_depth > 0)
        arena_lower_high(arena, scopes->phases[scopes->phase_depth - 1].peak_net_bytes);
    FOR_EACH_TASK (task, scopes) {
        arena_lower_high(arena, task->start_net_bytes + open_span(task)->peak_bytes);
        if (task->limit_bytes)
            arena_lower_ceiling(arena, task->start_net_bytes + task->limit_bytes);
    }
}

void task_end_span(const struct arena *arena, struct task *task, int64_t time_ns)
{
    struct tally tally = arena_tally(arena);
    open_span(task)->end_ns = time_ns;
    open_span(task)->end_bytes = task_growth_bytes(arena, task);
    open_span(task)->live_blocks = tally_level(&tally).blocks - tally_level(&task->start).blocks;
}

void task_start_span(const struct arena *arena, struct task *task, int64_t time_ns)
{
    /* The last span runs to the task's end, under "other". */
    bool is_last = task->story.span_count == MAX_TASK_SPANS - 1;
    task->story.spans[task->story.span_count++] = (struct stored_span){
        .phase = is_last ? OTHER_ROW : arena->place.phase,
        .depth = (uint32_t)larger((int64_t)arena->scopes.phase_depth - task->phase_depth, 0),
        .start_ns = time_ns,
        .start_bytes = task_growth_bytes(arena, task),
        .peak_bytes = task_growth_bytes(arena, task),
    };
}

void tasks_start_span(struct arena *arena)
{
    int64_t time_ns = arena->record->host.now_ns();
    tasks_note_high(arena);
    FOR_EACH_TASK (task, &arena->scopes) {
        if (task->story.span_count < MAX_TASK_SPANS) {
            task_end_span(arena, task, time_ns);
            task_start_span(arena, task, time_ns);
        }
    }
    tasks_lower_thresholds(arena);
}
