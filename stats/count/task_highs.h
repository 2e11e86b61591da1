/* Keeping the spans, cells and peaks of open tasks in step with their arena. */
#pragma once

#include "stats/count/arena.h"

#define FOR_EACH_TASK(task, scopes)                                               \
    for (struct task *task = (scopes)->tasks,                                     \
                     *end = task + smaller((scopes)->task_depth, MAX_TASK_DEPTH); \
         task < end; task++)

static inline int64_t task_growth_bytes(const struct arena *arena, const struct task *task)
{
    return arena_net_bytes(arena) - task->start_net_bytes;
}

/* Lowers the arena's thresholds to the tasks' highs and limits. */
void tasks_lower_thresholds(struct arena *arena);
void tasks_note_high(struct arena *arena);
void tasks_start_span(struct arena *arena);

void task_start_span(const struct arena *arena, struct task *task, int64_t time_ns);
void task_end_span(const struct arena *arena, struct task *task, int64_t time_ns);

/* Charges the change since last time under the current phase and tag. Call before those change. */
void tasks_charge_change(struct arena *arena);

/* Charges a free under the block's own phase and tag. Call before the arena counts it. */
void tasks_charge_free(struct arena *arena, const struct origin *origin, int64_t bytes);
