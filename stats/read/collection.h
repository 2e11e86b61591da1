/* The parts of collect.c's work, and what they share. Each returns false without memory. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/record/record.h"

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
bool collect_pauses(const struct collection *collection);

/* Comes last. Also false if the site tables, which nothing has checked yet, are damaged. */
bool collect_sites(const struct collection *collection);
