#include "interpose/leaks/losses.h"

#include "interpose/heap/side_table.h"
#include "interpose/sampling.h"
#include "stats/record/names.h"
#include "stats/sites/number_map.h"

/* Past this, an indirect loss is credited to its own site, but not traced to a direct one. */
enum { MAX_INDIRECT_ROWS = 1 << 16 };

struct ledger {
    struct process *process;
    struct site_row **rows; /* by stored site */
    size_t site_count;
    struct site_row *inherited;      /* or NULL */
    struct number_map indirect_rows; /* by their two nodes */
    int64_t lost_node;               /* of the directly lost block that is being followed */
};

static uint64_t pair_key(int64_t first, int64_t second)
{
    return (uint64_t)(first + 2) << 32 | (uint32_t)second;
}

/* A profile's row stands for all stored sites of one stack and phase. */
static bool match_rows(struct ledger *ledger, struct scratch *scratch)
{
    struct record *record = this_process.record;
    struct process *process = ledger->process;
    struct number_map rows = {0};
    FOR_EACH (row, process->sites.rows) {
        const char *phase = process->phases.rows[row->phase].name;
        if (row->node == NO_NODE && strcmp(phase, INHERITED_NAME) == 0)
            ledger->inherited = row;
        if (!map_put(&rows, pair_key(row->node, row->phase), (uintptr_t)row))
            return false;
    }
    int64_t phases[MAX_NAMES] = {0};
    for (uint32_t stored = 0; stored < lower(table_rows(record, TABLE_PHASES), MAX_NAMES); stored++)
        FOR_EACH (phase, process->phases)
            if (strcmp(phase->name, name_at(record, TABLE_PHASES, stored)) == 0)
                phases[stored] = phase - process->phases.rows;

    ledger->site_count = table_rows(record, TABLE_SITES);
    ledger->rows = scratch_take(scratch, ledger->site_count, sizeof(struct site_row *));
    for (uint32_t stored = 0; ledger->rows && stored < ledger->site_count; stored++) {
        const struct stored_site *site = table_row(record, TABLE_SITES, stored);
        ledger->rows[stored] = (struct site_row *)map_get(
            &rows, pair_key((int64_t)site->node - 1, phases[site->phase % MAX_NAMES]));
    }
    return ledger->rows != NULL;
}

/* NULL if the table of sites was full. */
static struct site_row *row_of(const struct ledger *ledger, const struct block *block)
{
    const stamp_entry *entries = side_table_find((void *)block->start, false);
    if (!stamp_begins_at(entries))
        return NULL;
    struct stamp stamp = stamp_read(entries);
    if (stamp.origin < shim.first_origin)
        return ledger->inherited;
    uint32_t site = sampling_site_of(block->start, stamp);
    return site < ledger->site_count ? ledger->rows[site] : NULL;
}

/* Returns the block's node. */
static int64_t credit(struct ledger *ledger, const struct block *block)
{
    struct site_row *row = row_of(ledger, block);
    ledger->process->leaks.lost_blocks++;
    ledger->process->leaks.lost_bytes += (int64_t)block->size;
    if (!row)
        return NO_NODE;
    row->lost_blocks++;
    row->lost_bytes += (int64_t)block->size;
    return row->node;
}

static struct indirect_row *indirect_row_for(struct ledger *ledger, int64_t node)
{
    struct leaks *leaks = &ledger->process->leaks;
    uint64_t key = pair_key(node, ledger->lost_node);
    struct indirect_row *row = (struct indirect_row *)map_get(&ledger->indirect_rows, key);
    if (row || leaks->indirect.count == MAX_INDIRECT_ROWS)
        return row;
    row = &leaks->indirect.rows[leaks->indirect.count++];
    *row = (struct indirect_row){.node = node, .lost_node = ledger->lost_node};
    map_put(&ledger->indirect_rows, key, (uintptr_t)row);
    return row;
}

static void credit_indirect(void *context, struct block *block)
{
    struct ledger *ledger = context;
    if (block->fate != LOST_INDIRECTLY || !block->counted)
        return;
    ledger->process->leaks.indirect_blocks++;
    ledger->process->leaks.indirect_bytes += (int64_t)block->size;
    struct indirect_row *row = indirect_row_for(ledger, credit(ledger, block));
    if (row) {
        row->blocks++;
        row->bytes += (int64_t)block->size;
    }
}

/* A block that seemed to be lost directly is not, once a later one leads to it. */
static void demote(void *first, struct block *block)
{
    if (block->fate == LOST_DIRECTLY && block != first)
        block->fate = LOST_INDIRECTLY;
}

static void find_direct_losses(struct graph *graph)
{
    FOR_EACH (block, graph->blocks) {
        if (block->fate != UNREACHED || !block->counted)
            continue;
        block->fate = LOST_DIRECTLY;
        graph->search = (struct search){UNREACHED, LOST_INDIRECTLY, demote, block};
        graph_search_block(graph, block);
    }
}

bool losses_credit(struct graph *graph, struct process *process, struct scratch *scratch)
{
    struct ledger ledger = {.process = process};
    struct leaks *leaks = &process->leaks;
    if (!match_rows(&ledger, scratch) || !LIST_RESERVE(leaks->indirect, scratch, MAX_INDIRECT_ROWS))
        return false;
    find_direct_losses(graph);
    leaks->scanned_bytes = graph->scanned_bytes;
    graph->search = (struct search){LOST_INDIRECTLY, CREDITED, credit_indirect, &ledger};
    FOR_EACH (block, graph->blocks) {
        if (block->fate == LOST_DIRECTLY) {
            ledger.lost_node = credit(&ledger, block);
            graph_search_block(graph, block);
        } else if (block->fate == REACHABLE && block->counted) {
            leaks->reachable_blocks++;
            leaks->reachable_bytes += (int64_t)block->size;
        }
    }
    graph->search = (struct search){0};
    return true;
}
