#include "report/analysis/spread.h"

#include "report/analysis/processes.h"
#include "report/analysis/ranking.h"
#include "stats/sort.h"
#include "stats/text/units.h"

enum { MAX_PHASES = 10, NO_MEMBER = -1 };

struct fleet {
    GStringChunk *texts;
    const struct profile *profile;
    bool has_ranks;
    GPtrArray *names; /* of the members */
    GArray *members;  /* for each process, an index into `names`, or NO_MEMBER */
};

/* Beside ranks, a process with none is the launcher, and would only be the least of everything. */
static void find_members(struct fleet *fleet)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (process, fleet->profile->processes) {
        g_autofree char *name = member_name(process);
        void *index = GINT_TO_POINTER(NO_MEMBER);
        if ((!fleet->has_ranks || process->rank != NO_RANK) &&
            !g_hash_table_lookup_extended(indexes, name, NULL, &index)) {
            index = GUINT_TO_POINTER(fleet->names->len);
            g_hash_table_insert(indexes, name, index);
            g_ptr_array_add(fleet->names, g_steal_pointer(&name));
        }
        int member = GPOINTER_TO_INT(index);
        g_array_append_val(fleet->members, member);
    }
}

/* One figure for each member. One that lacks it has 0. */
static int64_t *values_new(const struct fleet *fleet)
{
    g_assert(fleet->names->len > 0);
    return g_new0(int64_t, fleet->names->len);
}

static void observe(const struct fleet *fleet, int64_t *values, const struct process *process,
                    int64_t value, bool keeps_highest)
{
    int member = g_array_index(fleet->members, int, process - fleet->profile->processes.rows);
    if (member != NO_MEMBER)
        values[member] = keeps_highest ? larger(values[member], value) : values[member] + value;
}

static int ascending(const void *a, const void *b)
{
    return descending(*(const int64_t *)b, *(const int64_t *)a);
}

/* Sorts the values. */
static void add_row(const struct fleet *fleet, struct spread_table *table, const char *name,
                    int64_t *values, enum metric metric)
{
    guint count = fleet->names->len;
    guint most = 0;
    for (guint i = 0; i < count; i++)
        most = values[i] > values[most] ? i : most;
    qsort(values, count, sizeof *values, ascending);
    struct spread_row row = {
        .name = g_string_chunk_insert(fleet->texts, name),
        .metric = metric,
        .least = values[0],
        .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
        .most = values[count - 1],
        .most_in = values[0] == values[count - 1]
                       ? "all alike"
                       : g_string_chunk_insert(fleet->texts, fleet->names->pdata[most])};
    g_array_append_val(table->rows, row);
}

static void add_totals(const struct fleet *fleet, struct spread_table *table)
{
    table->title = "Figure";
    FOR_EACH_METRIC (metric, spread) {
        const struct metric_row *row = &metric_rows[metric];
        /* A member's processes end at different times, so their live bytes are not added. */
        bool keeps_highest = row->merge == MERGE_HIGHEST || metric == METRIC_LIVE;
        g_autofree int64_t *values = values_new(fleet);
        FOR_EACH (process, fleet->profile->processes)
            observe(fleet, values, process, own_metric(process, metric), keeps_highest);
        add_row(fleet, table, row->long_label ? row->long_label : row->label, values, metric);
    }
}

struct phase_spread {
    const char *name;
    int64_t peak_bytes;
    int64_t values[]; /* for each member */
};

static int by_peak(const void *a, const void *b)
{
    const struct phase_spread *first = *(struct phase_spread *const *)a;
    const struct phase_spread *second = *(struct phase_spread *const *)b;
    int order = descending(first->peak_bytes, second->peak_bytes);
    return order ? order : strcmp(first->name, second->name);
}

static void add_phases(const struct fleet *fleet, struct spread_table *table)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) phases = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (process, fleet->profile->processes) {
        FOR_EACH (phase, process->phases) {
            struct phase_spread *row =
                row_with_key(by_name, phases, key_with_text(0, phase->name),
                             sizeof *row + fleet->names->len * sizeof *row->values);
            row->name = phase->name;
            row->peak_bytes = larger(row->peak_bytes, phase->peak_bytes);
            observe(fleet, row->values, process, phase->peak_bytes, true);
        }
    }
    if (phases->len < 2)
        return;
    g_ptr_array_sort(phases, by_peak);
    g_ptr_array_set_size(phases, (int)MIN(phases->len, MAX_PHASES));
    table->title = "Peak heap in phase";
    FOR_EACH_POINTER (struct phase_spread, row, phases)
        add_row(fleet, table, row->name, row->values, METRIC_PEAK);
}

static void add_sites(const struct fleet *fleet, struct spread_table *table,
                      const struct site_options *options)
{
    enum metric metric = site_options_metric(options, METRIC_PEAK);
    g_autoptr(Blame) blame = blame_new(fleet->profile, options);
    if (blame->total.value[metric] <= 0)
        return;
    g_autoptr(GPtrArray) groups = site_groups_new(blame, options->group, LINES_IGNORED);
    site_groups_sort(groups, metric);
    g_autofree char *title = g_strconcat(metric_rows[metric].site.label, ", by site",
                                         blame->only_sampled ? " (est.)" : "", NULL);
    table->title = g_string_chunk_insert(fleet->texts, title);
    for (guint i = 0; i < groups->len && (!options->top || i < options->top); i++) {
        const struct site_group *group = groups->pdata[i];
        if (group->figures.value[metric] <= 0)
            break;
        g_autofree int64_t *values = values_new(fleet);
        FOR_EACH_POINTER (const struct site, site, group->sites)
            observe(fleet, values, site->process, site_figures_of(site->row).value[metric], false);
        const struct frame *frame = site_group_frame(group);
        bool marked = group->figures.estimated[metric] && !blame->only_sampled;
        g_autofree char *name = g_strconcat(
            marked ? "~ " : "", options->group == GROUP_MODULE ? frame->module : frame->name, NULL);
        add_row(fleet, table, name, values, metric);
    }
}

struct spread *spread_new(const struct profile *profile, const struct site_options *options)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(int));
    struct fleet fleet = {g_string_chunk_new(KIB), profile,
                          ANY(process, profile->processes, process->rank != NO_RANK), names,
                          members};
    find_members(&fleet);
    g_autofree char *title = g_strdup_printf("Spread over %s %s%s", as_count(names->len).text,
                                             fleet.has_ranks ? "rank" : "host", plural(names->len));
    struct spread *spread = g_new(struct spread, 1);
    *spread = (struct spread){g_string_chunk_insert(fleet.texts, title), .texts = fleet.texts};
    for (int i = 0; i < SPREAD_TABLES; i++)
        spread->tables[i].rows = g_array_new(FALSE, FALSE, sizeof(struct spread_row));
    add_totals(&fleet, &spread->tables[SPREAD_OF_TOTALS]);
    add_phases(&fleet, &spread->tables[SPREAD_OF_PHASES]);
    add_sites(&fleet, &spread->tables[SPREAD_OF_SITES], options);
    return spread;
}

void spread_free(struct spread *spread)
{
    for (int i = 0; i < SPREAD_TABLES; i++)
        g_array_unref(spread->tables[i].rows);
    g_string_chunk_free(spread->texts);
    g_free(spread);
}
