/* Tasks: units of one thread's work. A task needs no stamp, since it counts its thread's own calls,
 * whoever the blocks belong to. Tasks nest, and an outer one includes the inner.
 */
#pragma once

#include "stats/count/arena.h"

void task_begin(struct arena *arena, const char *name);

/* Ends the innermost task, and any phase still open in it. False if there is no task to measure. */
bool task_end(struct arena *arena, struct task_figures *figures);

void tasks_end_all(struct arena *arena);

/* Limits the net growth of the innermost task. */
void task_set_limit(struct arena *arena, int64_t limit_bytes);

/* An open task whose limit `growth_bytes` more would pass, or NULL. */
struct task *task_over_limit(struct arena *arena, int64_t growth_bytes);
