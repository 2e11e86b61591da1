/* Tasks: units of one thread's work. A task needs no stamp, since it counts its thread's own calls,
 * whoever the blocks belong to. Tasks nest, and an outer one includes the inner.
 */
#pragma once

#include "stats/count/scopes.h"

void task_begin(struct arena *arena, const char *name);

/* Ends the innermost task, and any phase still open in it. False if there is no task to measure. */
bool task_end(struct arena *arena, struct task_figures *figures);

/* Limits the net growth of the innermost task. */
void task_set_limit(struct arena *arena, int64_t limit_bytes);

/* An open task whose limit `growth_bytes` more would pass, or NULL. */
struct task *task_over_limit(struct arena *arena, int64_t growth_bytes);

/* The rest keep open tasks in step with their arena. */

/* Lowers the arena's marks to the tasks' highs and limits. */
void tasks_aim(struct arena *arena);
void tasks_note_crest(struct arena *arena);
void tasks_start_span(struct arena *arena);

/* Books the change since last time under the current phase and tag. Call before those change. */
void tasks_book_drift(struct arena *arena);

/* Books a free under the block's own phase and tag. Call before the arena counts it. */
void tasks_book_free(struct arena *arena, const struct origin *origin, int64_t bytes);
