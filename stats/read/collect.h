/* Turning a copy of a record into a profile. Every total and table is derived here. */
#pragma once

#include "stats/read/recover.h"
#include "stats/record/record.h"

/* Brings the copy up to `time_ns`, which spends it, and fills in `result` from `scratch`. `memory`
 * holds what the kernel said of the process just now, or zeroes. */
enum record_status record_collect(struct record *copy, int64_t time_ns, struct memory memory,
                                  struct scratch *scratch, struct recovered *result);

/* The rest is for the files that do a part of it. */

struct collection {
    struct record *copy;
    struct scratch *scratch;
    struct process *process;
    const char **names[NAMED_TABLES]; /* by row, in the scratch */
    int32_t *phase_rows;              /* by stored phase: its row in process->phases, or -1 */
};

/* Epochs come first, since the blocks that they kept are added to them. */
bool collect_history(struct collection *collection, struct stored_epoch open_epoch);
bool collect_costs(struct collection *collection);
bool collect_threads(struct collection *collection, struct arena_row *by_name);
