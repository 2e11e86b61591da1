#include "report/analysis/moment_sites.h"

static void *holder_key(int64_t node, int64_t phase)
{
    return key_of_pair((uint32_t)phase, (uint32_t)node);
}

GHashTable *rows_by_holder_new(const struct call_sites *sites)
{
    GHashTable *rows = g_hash_table_new(NULL, NULL);
    bool *is_held = g_new0(bool, sites->nodes.count + 1); /* by node + 1 */
    FOR_EACH (moment, sites->moments)
        FOR_EACH (holding, moment->holdings)
            is_held[holding->node + 1] = true;
    FOR_EACH (row, sites->rows) {
        if (!is_held[row->node + 1])
            continue;
        const struct site_row *known = g_hash_table_lookup(rows, holder_key(row->node, row->phase));
        if (!known || row->cost.allocated_bytes > known->cost.allocated_bytes)
            g_hash_table_insert(rows, holder_key(row->node, row->phase), row);
    }
    g_free(is_held);
    return rows;
}

const struct site_row *row_of_holding(GHashTable *rows, const struct holding *holding)
{
    return g_hash_table_lookup(rows, holder_key(holding->node, holding->phase));
}

static struct site_row row_for_holding(GHashTable *rows, const struct holding *holding)
{
    const struct site_row *same = row_of_holding(rows, holding);
    return (struct site_row){
        holding->node, holding->phase, same ? same->exact_frames : holding->exact_frames,
        .at_moment_bytes = holding->bytes, .at_moment_bytes_error = holding->error};
}

struct moment_sites *moment_sites_new(const struct process *process,
                                      const struct site_options *options)
{
    struct moment_sites *sites = g_new(struct moment_sites, 1);
    *sites = (struct moment_sites){*process, g_array_new(FALSE, FALSE, sizeof(struct site_row)),
                                   .first_rows = g_new(size_t, process->sites.moments.count + 1)};
    g_autoptr(GHashTable) known = rows_by_holder_new(&process->sites);
    size_t *first_row = sites->first_rows;
    FOR_EACH (moment, process->sites.moments) {
        *first_row++ = sites->rows->len;
        FOR_EACH (holding, moment->holdings) {
            struct site_row row = row_for_holding(known, holding);
            g_array_append_val(sites->rows, row);
        }
        struct site_row other = {NO_NODE, NO_PHASE, .at_moment_bytes = moment->other_bytes};
        if (moment->other_bytes > 0)
            g_array_append_val(sites->rows, other);
    }
    *first_row = sites->rows->len;
    sites->process.sites.rows.rows = (void *)sites->rows->data;
    sites->process.sites.rows.count = sites->rows->len;
    struct site_options of_heap = {.phase = options->phase,
                                   .overrulings = options->overrulings,
                                   .kept_stacks = options->kept_stacks};
    sites->blame = blame_new(&(struct profile){{&sites->process, 1}}, &of_heap);
    return sites;
}

void moment_sites_free(struct moment_sites *sites)
{
    blame_free(sites->blame);
    g_array_unref(sites->rows);
    g_free(sites->first_rows);
    g_free(sites);
}

/* The sites are in the order of their rows, though a phase may have been chosen among them. */
static size_t sites_before(const struct moment_sites *sites, size_t row)
{
    size_t low = 0;
    for (size_t high = sites->blame->sites.count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((size_t)(sites->blame->sites.rows[middle].row - sites->process.sites.rows.rows) < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct blame moment_blame(const struct moment_sites *sites, const struct moment_row *moment)
{
    const size_t *range = &sites->first_rows[moment - sites->process.sites.moments.rows];
    struct blame view = *sites->blame;
    size_t first = sites_before(sites, range[0]);
    view.sites.rows += first;
    view.sites.count = sites_before(sites, range[1]) - first;
    return view;
}

GPtrArray *moment_functions_new(const struct moment_sites *sites, const struct moment_row *moment)
{
    struct blame view = moment_blame(sites, moment);
    GPtrArray *groups = site_groups_new(&view, GROUP_FUNCTION, LINES_MATTER);
    site_groups_sort(groups, METRIC_MOMENT);
    return groups;
}
