/* The totals, and the tables by arena, phase and tag. All are sums of the same origins, so they
 * add up whenever the copy was taken. */
#include "stats/count/ledger.h"
#include "stats/read/collection.h"
#include "stats/sort.h"

#include <string.h>

/* The blocks of the origins that differ only in their sites, whoever freed them. */
struct origin_sum {
    const struct origin *origin; /* the first */
    int64_t frees;
    struct size_group groups[SIZE_KINDS];
    struct cost cost;
};

typedef LIST(struct origin_sum) origin_sums;

/* A group's peak starts as what it held at the process's, and is raised later. */
static void add_to_group(struct size_group *group, const struct size_group *part)
{
    group->allocations += part->allocations;
    group->allocated_bytes += part->allocated_bytes;
    group->live_blocks += part->live_blocks;
    group->live_bytes += part->live_bytes;
    group->peak_bytes += part->peak_bytes;
}

static bool sum_accounts(struct collection *collection)
{
    const struct record *copy = collection->copy;
    struct origin_total *totals = collection->origins =
        scratch_take(collection->scratch, table_rows(copy, TABLE_ORIGINS), sizeof *totals);
    if (!totals)
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_ACCOUNTS); row++) {
        const struct account *account = account_at(copy, row);
        if (account->origin == NO_ROW)
            continue;
        balance_merge(&totals[account->origin].balance, account->balance,
                      copy->header->peak_number);
        totals[account->origin].temporaries += larger(account->temporaries, 0);
    }
    for (uint32_t row = 0; row < table_rows(copy, TABLE_ORIGINS); row++) {
        struct balance *balance = &totals[row].balance;
        /* A running thread's free may have been copied later than the allocation that it undid. */
        balance->tally.allocations = larger(balance->tally.allocations, balance->tally.frees);
        balance->tally.allocated_bytes =
            larger(balance->tally.allocated_bytes, balance->tally.freed_bytes);
        if (peak_is_set_aside(copy))
            balance->at_peak_bytes = origin_at(copy, row)->at_peak_bytes;
        balance->at_peak_bytes =
            smaller(larger(balance->at_peak_bytes, 0), balance->tally.allocated_bytes);
        totals[row].temporaries = smaller(totals[row].temporaries, balance->tally.frees);
    }
    return true;
}

static void add_origin(struct origin_sum *sum, const struct origin *origin,
                       const struct balance *balance)
{
    struct cost cost = origin_cost(origin, balance);
    add_to_group(&sum->groups[origin->site.size_kind],
                 &(struct size_group){cost.allocations, cost.allocated_bytes, cost.live_blocks,
                                      cost.live_bytes, cost.at_peak_bytes});
    cost_add(&sum->cost, &cost);
    sum->frees += balance->tally.frees;
}

static bool sum_origins(const struct collection *collection, origin_sums *sums)
{
    const struct record *copy = collection->copy;
    struct number_map by_key = {.is_private = true};
    bool fits = LIST_RESERVE(*sums, collection->scratch, table_rows(copy, TABLE_ORIGINS));
    for (uint32_t row = 0; fits && row < table_rows(copy, TABLE_ORIGINS); row++) {
        const struct origin *origin = origin_at(copy, row);
        uint64_t names =
            ((uint64_t)(origin->name + 1) * MAX_NAMES + origin->phase) * MAX_NAMES + origin->tag;
        uint64_t key = hash_fold(names << 1 | (origin->kind == ORIGIN_INHERITED),
                                 (uint64_t)origin->epoch << 33) |
                       1;
        struct origin_sum *sum = (struct origin_sum *)map_get(&by_key, key);
        if (!sum) {
            sum = &sums->rows[sums->count++];
            sum->origin = origin;
            fits = map_put(&by_key, key, (uintptr_t)sum);
        }
        add_origin(sum, origin, &collection->origins[row].balance);
    }
    map_release(&by_key);
    return fits;
}

static void add_to_arena_and_totals(struct process *process, struct arena_row *arena,
                                    const struct origin_sum *born)
{
    add_to_group(&arena->small, &born->groups[SMALL]);
    add_to_group(&arena->large, &born->groups[LARGE]);
    add_to_group(&process->small, &born->groups[SMALL]);
    add_to_group(&process->large, &born->groups[LARGE]);
    cost_add(&arena->cost, &born->cost);
    arena->frees += born->frees;
    process->totals.allocations += born->cost.allocations;
    process->totals.allocated_bytes += born->cost.allocated_bytes;
    process->totals.live_blocks += born->cost.live_blocks;
    process->totals.live_bytes += born->cost.live_bytes;
    process->totals.frees += born->frees;
}

/* The first row also stands for the epochs that were merged into it, and for origins with none. */
static void add_to_epoch(struct process *process, const struct origin_sum *born)
{
    size_t row = 0;
    while (row + 1 < process->epochs.count &&
           process->epochs.rows[row].number < born->origin->epoch)
        row++;
    if (born->origin->kind != ORIGIN_INHERITED) {
        process->epochs.rows[row].kept_blocks += born->cost.live_blocks;
        process->epochs.rows[row].kept_bytes += born->cost.live_bytes;
    }
}

static bool is_used(const struct cost *cost)
{
    return cost->allocations || cost->allocated_bytes || cost->live_blocks || cost->live_bytes ||
           cost->at_peak_bytes;
}

static bool collect_phases(struct collection *collection, origin_sums sums)
{
    struct process *process = collection->process;
    uint32_t count = table_rows(collection->copy, TABLE_PHASES);
    collection->phase_rows = scratch_take(collection->scratch, count, sizeof(int32_t));
    struct cost *costs = scratch_take(collection->scratch, count, sizeof *costs);
    if (!collection->phase_rows || !costs ||
        !LIST_RESERVE(process->phases, collection->scratch, count))
        return false;
    FOR_EACH (born, sums)
        cost_add(&costs[born->origin->phase], &born->cost);
    /* "other" is stored first, but listed last. */
    for (uint32_t i = 1; i <= count; i++) {
        uint32_t row = i % count;
        const struct stored_phase *phase = table_row(collection->copy, TABLE_PHASES, row);
        bool listed = row != OTHER_ROW || phase->entries > 0 || is_used(&costs[row]);
        collection->phase_rows[row] = listed ? (int32_t)process->phases.count : -1;
        if (listed)
            process->phases.rows[process->phases.count++] =
                (struct phase_row){collection->names[TABLE_PHASES][row], costs[row], phase->entries,
                                   phase->peak_bytes, phase->rise_bytes};
    }
    return true;
}

static int by_cost_then_name(const struct cost *a, const char *a_name, const struct cost *b,
                             const char *b_name)
{
    int order = descending(a->at_peak_bytes, b->at_peak_bytes);
    order = order ? order : descending(a->allocated_bytes, b->allocated_bytes);
    return order ? order : strcmp(a_name, b_name);
}

static int by_tag_cost(const void *a, const void *b)
{
    const struct tag_row *first = a;
    const struct tag_row *second = b;
    return by_cost_then_name(&first->cost, first->name, &second->cost, second->name);
}

static int by_arena_cost(const void *a, const void *b)
{
    const struct arena_row *first = a;
    const struct arena_row *second = b;
    return by_cost_then_name(&first->cost, first->name, &second->cost, second->name);
}

static bool collect_tags(const struct collection *collection, origin_sums sums)
{
    struct process *process = collection->process;
    uint32_t count = table_rows(collection->copy, TABLE_TAGS);
    if (!LIST_RESERVE(process->tags, collection->scratch, count))
        return false;
    struct tag_row *tags = process->tags.rows;
    FOR_EACH (born, sums)
        cost_add(&tags[born->origin->tag].cost, &born->cost);
    for (uint32_t row = 0; row < count; row++) {
        tags[row].name = collection->names[TABLE_TAGS][row];
        if (row > UNTAGGED || (row == OTHER_ROW && is_used(&tags[row].cost)))
            tags[process->tags.count++] = tags[row];
    }
    LIST_SORT(process->tags, by_tag_cost);
    return true;
}

static int by_phase_then_name(const void *a, const void *b)
{
    const struct origin *first = ((const struct origin_sum *)a)->origin;
    const struct origin *second = ((const struct origin_sum *)b)->origin;
    return first->phase != second->phase ? first->phase - second->phase
                                         : first->name - second->name;
}

static int by_phase_then_tag(const void *a, const void *b)
{
    const struct origin *first = ((const struct origin_sum *)a)->origin;
    const struct origin *second = ((const struct origin_sum *)b)->origin;
    return first->phase != second->phase ? first->phase - second->phase : first->tag - second->tag;
}

/* Fills `cells` with phases against the names of `columns`, and returns how many there are. */
static size_t cross_with_phases(const struct collection *collection, origin_sums sums,
                                enum table_id columns, struct cell_row *cells)
{
    size_t count = 0;
    LIST_SORT(sums, columns == TABLE_TAGS ? by_phase_then_tag : by_phase_then_name);
    FOR_EACH (born, sums) {
        if (!is_used(&born->cost))
            continue;
        const char *phase = collection->names[TABLE_PHASES][born->origin->phase];
        const char *name =
            collection
                ->names[columns][columns == TABLE_TAGS ? born->origin->tag : born->origin->name];
        if (count == 0 || cells[count - 1].phase != phase || cells[count - 1].name != name)
            cells[count++] = (struct cell_row){.phase = phase, .name = name};
        cost_add(&cells[count - 1].cost, &born->cost);
    }
    return count;
}

static bool collect_cells(const struct collection *collection, origin_sums sums)
{
    struct process *process = collection->process;
    if (!LIST_RESERVE(process->phase_arenas, collection->scratch, sums.count) ||
        !LIST_RESERVE(process->phase_tags, collection->scratch, sums.count))
        return false;
    process->phase_arenas.count =
        cross_with_phases(collection, sums, TABLE_THREAD_NAMES, process->phase_arenas.rows);
    if (process->tags.count > 0)
        process->phase_tags.count =
            cross_with_phases(collection, sums, TABLE_TAGS, process->phase_tags.rows);
    return true;
}

bool collect_costs(struct collection *collection)
{
    struct process *process = collection->process;
    uint32_t names = table_rows(collection->copy, TABLE_THREAD_NAMES);
    origin_sums sums;
    if (!sum_accounts(collection) || !sum_origins(collection, &sums) ||
        !LIST_RESERVE(process->arenas, collection->scratch, names))
        return false;
    struct arena_row *by_name = process->arenas.rows;
    FOR_EACH (born, sums) {
        add_to_arena_and_totals(process, &by_name[born->origin->name], born);
        add_to_epoch(process, born);
    }
    process->totals.inherited_blocks = collection->copy->header->inherited_blocks;
    process->totals.inherited_bytes = collection->copy->header->inherited_bytes;
    if (!collect_threads(collection, by_name))
        return false;
    for (uint32_t row = 0; row < names; row++) {
        if (by_name[row].threads || by_name[row].frees || is_used(&by_name[row].cost))
            process->arenas.rows[process->arenas.count++] = by_name[row];
    }
    LIST_SORT(process->arenas, by_arena_cost);
    return collect_phases(collection, sums) && collect_tags(collection, sums) &&
           collect_cells(collection, sums);
}
