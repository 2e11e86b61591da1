#include "interpose/scan/losses.h"

#include "interpose/heap/own_record.h"
#include "interpose/heap/scannable.h"
#include "interpose/scan/cycles.h"
#include "stats/count/ledger.h"
#include "stats/record/names.h"
#include "stats/record/site_rows.h"

/* Past this, an indirect loss is credited to its own site, but not traced to a direct one. */
enum { MAX_INDIRECT_ROWS = 1 << 16 };

/* Past these, a suppression covers less of what its blocks lead to. */
enum { MAX_CHAINS = 1 << 14, LONGEST_CHAIN = 64 };

/* How a credited block was come to. */
struct trail {
    int32_t node;
    int32_t chain;
};

/* A list of the profile's, with an index by key. */
struct held_table {
    held_list *list;
    struct number_map rows;
};

/* Finds the profile's row for a lost block. */
struct creditor {
    struct process *process;
    struct number_map rows;         /* by node and phase */
    int64_t phases[MAX_NAMES];      /* the profile's, by stored phase */
    struct site_row *inherited;     /* or NULL */
    struct number_map entry_points; /* a bit for each, by node */
    struct held_table indirect;
    struct held_table cycles;
    struct number_map chains; /* by node and rest */
    struct graph *graph;
    struct trail *trails; /* beside its blocks */
    struct trail first;   /* of the directly lost block that is being followed */
};

static uint64_t pair_key(int64_t first, int64_t second)
{
    return (uint64_t)(first + 2) << 32 | (uint32_t)second;
}

static bool match_rows(struct creditor *creditor)
{
    struct process *process = creditor->process;
    FOR_EACH (row, process->sites.rows) {
        const char *phase = process->phases.rows[row->phase].name;
        if (row->node == NO_NODE && strcmp(phase, INHERITED_NAME) == 0)
            creditor->inherited = row;
        if (!map_put(&creditor->rows, pair_key(row->node, row->phase), (uintptr_t)row))
            return false;
    }
    for (uint32_t stored = 0; stored < lower(table_rows(own_record, TABLE_PHASES), MAX_NAMES);
         stored++)
        FOR_EACH (phase, process->phases)
            if (strcmp(phase->name, name_at(own_record, TABLE_PHASES, stored)) == 0)
                creditor->phases[stored] = phase - process->phases.rows;
    return true;
}

/* NULL for a block that a thread which could not be stopped has just made or freed. */
static struct site_row *row_of(const struct creditor *creditor, const struct block *block)
{
    struct stamp_place place;
    uint32_t number =
        stamp_find((void *)block->start, &place) ? stamp_origin(*place.word) : NO_STAMP;
    if (number < first_origin)
        return number == NO_STAMP ? NULL : creditor->inherited;
    if (number - first_origin >= table_rows(own_record, TABLE_ORIGINS))
        return NULL;
    const struct origin *origin = origin_at(own_record, number - first_origin);
    return (struct site_row *)map_get(
        &creditor->rows,
        pair_key((int64_t)origin->site.stack - 1, creditor->phases[origin->phase % MAX_NAMES]));
}

static struct trail *trail_of(const struct creditor *creditor, const struct block *block)
{
    return &creditor->trails[block - creditor->graph->blocks.rows];
}

static void note_entry_point(struct creditor *creditor, int64_t node, const struct block *block)
{
    uint64_t key = pair_key(node, 0);
    map_put(&creditor->entry_points, key,
            map_get(&creditor->entry_points, key) |
                1U << (notes_of(block->start) & NOTED_ENTRY_POINT));
}

/* Returns the block's node. */
static int32_t credit(struct creditor *creditor, const struct block *block)
{
    struct site_row *row = row_of(creditor, block);
    creditor->process->leaks.lost_blocks++;
    creditor->process->leaks.lost_bytes += (int64_t)block->size;
    if (!row)
        return NO_NODE;
    row->lost_blocks++;
    row->lost_bytes += (int64_t)block->size;
    note_entry_point(creditor, row->node, block);
    return (int32_t)row->node;
}

static int32_t chain_with(struct creditor *creditor, int32_t chain, int32_t node)
{
    struct leaks *leaks = &creditor->process->leaks;
    size_t length = 0;
    for (int64_t at = chain; at != NO_CHAIN; at = leaks->chains.rows[at].rest)
        if (leaks->chains.rows[at].node == node || ++length == LONGEST_CHAIN)
            return chain;
    if (node == NO_NODE || node == creditor->first.node)
        return chain;
    uint64_t known = map_get(&creditor->chains, pair_key(node, chain));
    if (known)
        return (int32_t)known - 1;
    if (leaks->chains.count == MAX_CHAINS)
        return chain;
    leaks->chains.rows[leaks->chains.count++] = (struct chain_row){node, chain};
    map_put(&creditor->chains, pair_key(node, chain), leaks->chains.count);
    return (int32_t)leaks->chains.count - 1;
}

static void add_held(const struct creditor *creditor, struct held_table *table, struct trail trail,
                     const struct block *block)
{
    /* Half of the rows are kept for the plain way, by the two nodes. */
    if (table->list->count >= MAX_INDIRECT_ROWS / 2)
        trail.chain = creditor->first.chain;
    _Static_assert(MAX_NODES < 1 << 24 && MAX_CHAINS < 1 << 15, "the three must fit in a key");
    uint64_t key = (uint64_t)(trail.chain + 2) << 48 | (uint64_t)(trail.node + 1) << 24 |
                   (uint64_t)(creditor->first.node + 1);
    struct indirect_row *row = (struct indirect_row *)map_get(&table->rows, key);
    if (!row && table->list->count == MAX_INDIRECT_ROWS)
        return;
    if (!row) {
        row = &table->list->rows[table->list->count++];
        *row = (struct indirect_row){trail.node, creditor->first.node, trail.chain, 0, 0};
        map_put(&table->rows, key, (uintptr_t)row);
    }
    row->blocks++;
    row->bytes += (int64_t)block->size;
}

static void credit_indirect(void *context, struct block *block)
{
    struct creditor *creditor = context;
    if (block->fate != LOST_INDIRECTLY)
        return;
    struct trail holder = *trail_of(creditor, creditor->graph->reading);
    struct trail *trail = trail_of(creditor, block);
    *trail = holder;
    if (!block->counted)
        return;
    creditor->process->leaks.indirect_blocks++;
    creditor->process->leaks.indirect_bytes += (int64_t)block->size;
    trail->node = credit(creditor, block);
    if (trail->node != holder.node)
        trail->chain = chain_with(creditor, holder.chain, holder.node);
    add_held(creditor, &creditor->indirect, *trail, block);
}

static void add_to_first_chain(void *context, const struct block *holder)
{
    struct creditor *creditor = context;
    const struct site_row *row = holder->counted ? row_of(creditor, holder) : NULL;
    if (row)
        creditor->first.chain = chain_with(creditor, creditor->first.chain, (int32_t)row->node);
}

static void credit_direct(struct creditor *creditor, struct cycles *cycles,
                          const struct block *block)
{
    creditor->first = (struct trail){credit(creditor, block), NO_CHAIN};
    cycles_visit_holders(cycles, block, add_to_first_chain, creditor);
    if (creditor->first.chain != NO_CHAIN)
        add_held(creditor, &creditor->cycles, creditor->first, block);
    *trail_of(creditor, block) = creditor->first;
    graph_search_block(creditor->graph, block);
}

struct descent {
    const struct block *first;
    const struct graph *graph;
    bool has_cycles;
};

/* A block that seemed to be lost directly is not, once a later one leads to it. */
static void demote(void *context, struct block *block)
{
    struct descent *descent = context;
    if (block == descent->first)
        descent->has_cycles |= descent->graph->reading != block;
    else if (block->fate == LOST_DIRECTLY)
        block->fate = LOST_INDIRECTLY;
}

/* Returns whether any is in a cycle with other blocks. */
static bool find_direct_losses(struct graph *graph)
{
    struct descent descent = {.graph = graph};
    graph->search = (struct search){UNREACHED, LOST_INDIRECTLY, demote, &descent};
    FOR_EACH (block, graph->blocks) {
        if (block->fate != UNREACHED || !block->counted)
            continue;
        block->fate = LOST_DIRECTLY;
        descent.first = block;
        graph_search_block(graph, block);
    }
    graph->search = (struct search){0};
    return descent.has_cycles;
}

static void list_entry_points(void *context, uint64_t key, uint64_t entry_points)
{
    struct leaks *leaks = context;
    for (enum entry_point entry = ENTRY_MALLOC; entry < ENTRY_POINTS; entry++)
        if (entry_points != 1U << ENTRY_MALLOC && entry_points >> entry & 1)
            leaks->entry_points.rows[leaks->entry_points.count++] =
                (struct entry_row){(int64_t)(key >> 32) - 2, (int)entry};
}

static bool credit_all(struct creditor *creditor, struct scratch *scratch)
{
    AUTO_RELEASED struct scratch tables = {0};
    struct graph *graph = creditor->graph;
    struct leaks *leaks = &creditor->process->leaks;
    struct cycles cycles = {0};
    if (!match_rows(creditor) || !LIST_RESERVE(leaks->indirect, scratch, MAX_INDIRECT_ROWS) ||
        !LIST_RESERVE(leaks->cycles, scratch, MAX_INDIRECT_ROWS) ||
        !LIST_RESERVE(leaks->chains, scratch, MAX_CHAINS) ||
        !(creditor->trails = scratch_take(&tables, graph->blocks.count, sizeof(struct trail))))
        return false;
    bool has_cycles = find_direct_losses(graph);
    leaks->scanned_bytes = graph->scanned_bytes;
    if (has_cycles)
        cycles_find(&cycles, graph, &tables);
    graph->search = (struct search){LOST_INDIRECTLY, CREDITED, credit_indirect, creditor};
    FOR_EACH (block, graph->blocks) {
        if (block->fate == LOST_DIRECTLY) {
            credit_direct(creditor, &cycles, block);
        } else if (block->fate == REACHABLE && block->counted) {
            leaks->reachable_blocks++;
            leaks->reachable_bytes += (int64_t)block->size;
        }
    }
    graph->search = (struct search){0};
    leaks_count_unsuppressed(leaks);
    if (!LIST_RESERVE(leaks->entry_points, scratch, creditor->entry_points.count * ENTRY_POINTS))
        return false;
    map_visit(&creditor->entry_points, list_entry_points, leaks);
    return true;
}

bool losses_credit(struct graph *graph, struct process *process, struct scratch *scratch)
{
    struct creditor creditor = {.process = process,
                                .indirect.list = &process->leaks.indirect,
                                .cycles.list = &process->leaks.cycles,
                                .graph = graph};
    struct number_map *const maps[] = {&creditor.rows, &creditor.entry_points, &creditor.chains,
                                       &creditor.indirect.rows, &creditor.cycles.rows};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        maps[i]->is_private = true;
    bool is_done = credit_all(&creditor, scratch);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_release(maps[i]);
    return is_done;
}
