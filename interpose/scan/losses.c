#include "interpose/scan/losses.h"

#include "interpose/heap/own_record.h"
#include "interpose/heap/stamp_table.h"
#include "stats/count/ledger.h"
#include "stats/record/names.h"

/* Past this, an indirect loss is credited to its own site, but not traced to a direct one. */
enum { MAX_INDIRECT_ROWS = 1 << 16 };

/* Finds the profile's row for a lost block. */
struct creditor {
    struct process *process;
    struct number_map rows;          /* by node and phase */
    int64_t phases[MAX_NAMES];       /* the profile's, by stored phase */
    struct site_row *inherited;      /* or NULL */
    struct number_map indirect_rows; /* by their two nodes */
    int64_t lost_node;               /* of the directly lost block that is being followed */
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

/* Returns the block's node. */
static int64_t credit(struct creditor *creditor, const struct block *block)
{
    struct site_row *row = row_of(creditor, block);
    creditor->process->leaks.lost_blocks++;
    creditor->process->leaks.lost_bytes += (int64_t)block->size;
    if (!row)
        return NO_NODE;
    row->lost_blocks++;
    row->lost_bytes += (int64_t)block->size;
    return row->node;
}

static struct indirect_row *indirect_row_for(struct creditor *creditor, int64_t node)
{
    struct leaks *leaks = &creditor->process->leaks;
    uint64_t key = pair_key(node, creditor->lost_node);
    struct indirect_row *row = (struct indirect_row *)map_get(&creditor->indirect_rows, key);
    if (row || leaks->indirect.count == MAX_INDIRECT_ROWS)
        return row;
    row = &leaks->indirect.rows[leaks->indirect.count++];
    *row = (struct indirect_row){.node = node, .lost_node = creditor->lost_node};
    map_put(&creditor->indirect_rows, key, (uintptr_t)row);
    return row;
}

static void credit_indirect(void *context, struct block *block)
{
    struct creditor *creditor = context;
    if (block->fate != LOST_INDIRECTLY || !block->counted)
        return;
    creditor->process->leaks.indirect_blocks++;
    creditor->process->leaks.indirect_bytes += (int64_t)block->size;
    struct indirect_row *row = indirect_row_for(creditor, credit(creditor, block));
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
    struct creditor creditor = {.process = process};
    struct leaks *leaks = &process->leaks;
    if (!match_rows(&creditor) || !LIST_RESERVE(leaks->indirect, scratch, MAX_INDIRECT_ROWS))
        return false;
    find_direct_losses(graph);
    leaks->scanned_bytes = graph->scanned_bytes;
    graph->search = (struct search){LOST_INDIRECTLY, CREDITED, credit_indirect, &creditor};
    FOR_EACH (block, graph->blocks) {
        if (block->fate == LOST_DIRECTLY) {
            creditor.lost_node = credit(&creditor, block);
            graph_search_block(graph, block);
        } else if (block->fate == REACHABLE && block->counted) {
            leaks->reachable_blocks++;
            leaks->reachable_bytes += (int64_t)block->size;
        }
    }
    graph->search = (struct search){0};
    return true;
}
