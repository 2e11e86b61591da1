/* The parts of collect.c's work, and what they share. Each returns false without memory. */
#pragma once

#include "stats/profile/profile.h"
#include "stats/read/origin_sites.h"
#include "stats/record/balance.h"
#include "stats/record/record.h"

/* The sum of an origin's accounts. */
struct origin_total {
    struct balance balance;
    int64_t temporaries;
};

/* Inherited blocks are live, but were not allocated here. */
static inline struct cost origin_cost(const struct origin *origin, const struct balance *balance)
{
    struct level live = tally_level(&balance->tally);
    struct tally born = origin->kind == ORIGIN_INHERITED ? (struct tally){0} : balance->tally;
    return (struct cost){born.allocations, born.allocated_bytes, live.blocks, live.bytes,
                         balance->at_peak_bytes};
}

struct collection {
    struct record *copy;
    struct scratch *scratch;
    struct process *process;
    const char **names[NAMED_TABLES]; /* by row, in the scratch */
    int32_t *phase_rows;              /* by stored phase: its row in process->phases, or -1 */
    struct origin_total *origins;
    struct origin_sites *origin_sites;
};

/* Epochs come first, since the blocks that they kept are added to them. */
bool collect_history(struct collection *collection, struct stored_epoch open_epoch);
bool collect_costs(struct collection *collection);
bool collect_threads(struct collection *collection, struct arena_row *by_name);
bool collect_pauses(const struct collection *collection);

/* These come last, and are also false if the site tables, which nothing has checked, are damaged.
 */
bool collect_stacks(const struct collection *collection);
bool collect_sites(const struct collection *collection);
bool collect_moments(const struct collection *collection);
bool collect_growth(const struct collection *collection);
bool collect_sightings(const struct collection *collection);
bool collect_mapped(const struct collection *collection);

/* It may stand at its peak now, with no free yet to have shown that. */
static inline void group_raise_peak(struct size_group *group, int64_t seen_bytes)
{
    group->peak_bytes = larger(group->peak_bytes, larger(seen_bytes, group->live_bytes));
}
