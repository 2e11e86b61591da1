/* The call sites and lifetimes of a profile. */
#include "stats/count/ledger.h"
#include "stats/read/collect.h"
#include "stats/read/collection.h"
#include "stats/sites/lifetimes.h"
#include "stats/sites/sampler.h"

static int64_t figure(int64_t stored)
{
    return smaller(larger(stored, 0), LARGEST_FIGURE);
}

static void figure_add(int64_t *sum, int64_t stored)
{
    *sum = figure(*sum + figure(stored));
}

static bool collect_modules(const struct record *copy, struct scratch *scratch,
                            struct call_sites *sites)
{
    if (!LIST_RESERVE(sites->modules, scratch, table_rows(copy, TABLE_MODULES)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_MODULES); row++) {
        const struct stored_module *module = table_row(copy, TABLE_MODULES, row);
        sites->modules.rows[sites->modules.count++] = (struct module_row){
            .path = scratch_text(scratch, module->path, sizeof module->path),
            .build_id = scratch_text(scratch, module->build_id, sizeof module->build_id),
            .file_bytes = module->file_bytes,
            .modified_unix_ns = module->modified_unix_ns,
        };
    }
    return true;
}

static bool collect_locations(const struct record *copy, struct scratch *scratch,
                              struct call_sites *sites)
{
    if (!LIST_RESERVE(sites->locations, scratch, table_rows(copy, TABLE_LOCATIONS)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_LOCATIONS); row++) {
        const struct stored_location *location = table_row(copy, TABLE_LOCATIONS, row);
        if (location->module > sites->modules.count || location->offset < 0)
            return false;
        sites->locations.rows[sites->locations.count++] = (struct location_row){
            .module = (int64_t)location->module - 1, .offset = location->offset};
    }
    return true;
}

static bool collect_nodes(const struct record *copy, struct scratch *scratch,
                          struct call_sites *sites)
{
    uint32_t count = table_rows(copy, TABLE_NODES);
    uint16_t *depths = scratch_take(scratch, count + 1, sizeof *depths); /* by link */
    if (!depths || !LIST_RESERVE(sites->nodes, scratch, count))
        return false;
    for (uint32_t row = 0; row < count; row++) {
        const struct stored_node *node = table_row(copy, TABLE_NODES, row);
        if (node->location >= sites->locations.count || node->caller > row ||
            depths[node->caller] == MAX_FRAMES)
            return false;
        depths[row + 1] = (uint16_t)(depths[node->caller] + 1);
        sites->nodes.rows[sites->nodes.count++] = (struct node_row){
            .location = (int32_t)node->location, .caller = (int32_t)node->caller - 1};
    }
    return true;
}

/* Until the last step, the errors hold variances. */
static void add_site(struct site_row *row, const struct stored_site *site, int64_t peak_number)
{
    int64_t live_bytes = figure(figure(site->allocated.bytes) - figure(site->freed.bytes));
    bool changed_since_peak = site->peak_number >= peak_number;
    figure_add(&row->cost.allocations, site->allocated.blocks);
    figure_add(&row->cost.allocated_bytes, site->allocated.bytes);
    figure_add(&row->cost.live_blocks, figure(site->allocated.blocks) - figure(site->freed.blocks));
    figure_add(&row->cost.live_bytes, live_bytes);
    figure_add(&row->cost.at_peak_bytes, changed_since_peak ? site->at_peak_bytes : live_bytes);
    figure_add(&row->temporaries, site->temporaries);
    figure_add(&row->short_lived_bytes, site->short_lived_bytes);
    figure_add(&row->allocations_error, site->allocations_variance);
    figure_add(&row->allocated_bytes_error, site->allocated_variance);
    figure_add(&row->live_bytes_error, site->live_variance);
    figure_add(&row->at_peak_bytes_error,
               changed_since_peak ? site->at_peak_variance : site->live_variance);
}

static void take_roots(struct site_row *row)
{
    row->allocations_error = standard_error(row->allocations_error, 1);
    row->allocated_bytes_error = standard_error(row->allocated_bytes_error, BYTE_VARIANCE_UNIT);
    row->live_bytes_error = standard_error(row->live_bytes_error, BYTE_VARIANCE_UNIT);
    row->at_peak_bytes_error = standard_error(row->at_peak_bytes_error, BYTE_VARIANCE_UNIT);
}

static bool can_be_summed(const struct call_sites *sites)
{
    int64_t sum = 0;
    FOR_EACH (row, sites->rows) {
        /* Live figures are at most these. */
        figure_add(&sum, row->cost.allocations + row->cost.allocated_bytes);
        figure_add(&sum, row->cost.at_peak_bytes + row->temporaries + row->short_lived_bytes);
    }
    return sum < LARGEST_FIGURE;
}

/* Merges the lanes of each stack and phase, and leaves room for one more row. */
static bool collect_rows(const struct record *copy, const int32_t *phase_rows,
                         struct scratch *scratch, struct call_sites *sites)
{
    uint32_t count = table_rows(copy, TABLE_SITES);
    /* Links that chain the rows of each node. */
    uint32_t *first = scratch_take(scratch, sites->nodes.count + 1, sizeof *first);
    uint32_t *next = scratch_take(scratch, count, sizeof *next);
    if (!first || !next || !LIST_RESERVE(sites->rows, scratch, count + 1))
        return false;
    for (uint32_t row = 0; row < count; row++) {
        const struct stored_site *site = table_row(copy, TABLE_SITES, row);
        if (site->node > sites->nodes.count)
            return false;
        /* A phase may be newer than the copy of its table. */
        int32_t phase = site->phase < table_rows(copy, TABLE_PHASES) ? phase_rows[site->phase] : -1;
        if (phase < 0 || site->allocated.blocks <= 0)
            continue;
        uint32_t *link = &first[site->node];
        while (*link && sites->rows.rows[*link - 1].phase != phase)
            link = &next[*link - 1];
        if (!*link) {
            sites->rows.rows[sites->rows.count++] =
                (struct site_row){.node = (int64_t)site->node - 1, .phase = phase};
            *link = (uint32_t)sites->rows.count;
        }
        add_site(&sites->rows.rows[*link - 1], site, copy->header->peak_number);
    }
    FOR_EACH (row, sites->rows)
        take_roots(row);
    return can_be_summed(sites);
}

/* Blocks that came through fork were allocated by no stack of this process. */
static void add_inherited(const struct record *copy, const int32_t *phase_rows,
                          struct process *process)
{
    int32_t phase = phase_rows[origin_at(copy, INHERITED_ORIGIN)->phase];
    if (process->totals.inherited_blocks == 0 || phase < 0)
        return;
    process->sites.rows.rows[process->sites.rows.count++] = (struct site_row){
        .node = NO_NODE, .phase = phase, .cost = process->phases.rows[phase].cost};
}

void lifetimes_add_live(struct process *process, const struct sample *sample)
{
    size_t index = lifetime_bucket_of(figure(process->duration_ns) - figure(sample->born_ns));
    struct lifetime_bucket *bucket = &process->lifetimes.rows[index];
    figure_add(&bucket->live_blocks, sample->weight.blocks);
    figure_add(&bucket->live_bytes, sample->weight.bytes);
    process->lifetimes.count =
        (size_t)larger((int64_t)process->lifetimes.count, (int64_t)index + 1);
}

static bool collect_lifetimes(const struct record *copy, struct scratch *scratch,
                              struct process *process)
{
    if (!LIST_RESERVE(process->lifetimes, scratch, LIFETIME_BUCKETS))
        return false;
    for (size_t i = 0; i < LIFETIME_BUCKETS; i++) {
        struct lifetime_bucket *bucket = &process->lifetimes.rows[i];
        bucket->max_ns = i ? 10 * bucket[-1].max_ns : FIRST_LIFETIME_NS;
        for (uint32_t lane = 0; lane < table_rows(copy, TABLE_LIFETIMES); lane++) {
            const struct stored_lifetime *stored = table_row(copy, TABLE_LIFETIMES, lane);
            figure_add(&bucket->freed_blocks, stored->freed[i].blocks);
            figure_add(&bucket->freed_bytes, stored->freed[i].bytes);
        }
        if (bucket->freed_blocks)
            process->lifetimes.count = i + 1;
    }
    for (uint32_t row = 0; row < table_rows(copy, TABLE_SAMPLES); row++) {
        const struct stored_sample *stored = table_row(copy, TABLE_SAMPLES, row);
        if (stored->address)
            lifetimes_add_live(process, &stored->sample);
    }
    return true;
}

bool collect_sites(const struct collection *collection)
{
    const struct record *copy = collection->copy;
    const int32_t *phase_rows = collection->phase_rows;
    struct scratch *scratch = collection->scratch;
    struct process *process = collection->process;
    struct call_sites *sites = &process->sites;
    if (!collect_modules(copy, scratch, sites) || !collect_locations(copy, scratch, sites) ||
        !collect_nodes(copy, scratch, sites) || !collect_rows(copy, phase_rows, scratch, sites))
        return false;
    add_inherited(copy, phase_rows, process);
    return collect_lifetimes(copy, scratch, process);
}
