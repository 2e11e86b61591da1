#include "report/diff/diff.h"

/* What one process adds to a row. */
struct part {
    const struct process *process;
    bool is_new;
    const struct cost *cost; /* NULL for the whole process */
    int64_t peak_bytes;      /* for a table with peaks of its own */
};

static void add_part(struct row_change *row, struct part part, bool own_peak)
{
    *(part.is_new ? &row->in_new : &row->in_old) = true;
    row->is_process = !part.cost;
    FOR_EACH_METRIC (metric, diff) {
        int64_t *sum = part.is_new ? &row->of[metric].new : &row->of[metric].old;
        if (!part.cost)
            *sum = metric_merge(metric, *sum, process_metric(part.process, metric));
        else if (metric == METRIC_PEAK && own_peak)
            *sum = larger(*sum, part.peak_bytes);
        else
            *sum += cost_metric(part.cost, metric);
    }
    /* Either side's peak may be off by its bound. */
    row->of[METRIC_PEAK].noise =
        larger(row->of[METRIC_PEAK].noise, 2 * part.process->totals.peak_error_bytes);
    const struct metric_row *rss = &metric_rows[METRIC_OWN_RSS];
    row->of[METRIC_OWN_RSS].noise =
        larger(rss->floor, row->of[METRIC_OWN_RSS].old / 100 * rss->least_percent);
}

static void add_named(struct diff_table *table, const char *name, struct part part)
{
    name = name ? name : "";
    struct row_change *row =
        row_with_key(table->by_name, table->rows, key_with_text(0, name), sizeof *row);
    row->name = name;
    add_part(row, part, table->own_peak);
}

static void add_process(struct diff *diff, const struct process *process, bool is_new)
{
    const struct part whole = {.process = process, .is_new = is_new};
    add_part(&diff->totals, whole, true);
    add_named(&diff->tables[DIFF_PROGRAMS], process->program, whole);
    FOR_EACH (phase, process->phases)
        add_named(&diff->tables[DIFF_PHASES], phase->name,
                  (struct part){process, is_new, &phase->cost, phase->peak_bytes});
    FOR_EACH (arena, process->arenas)
        add_named(&diff->tables[DIFF_ARENAS], arena->name,
                  (struct part){process, is_new, &arena->cost, 0});
    FOR_EACH (tag, process->tags)
        add_named(&diff->tables[DIFF_TAGS], tag->name,
                  (struct part){process, is_new, &tag->cost, 0});
}

static void compare_tables(struct diff *diff)
{

    for (int i = 0; i < DIFF_TABLES; i++) {
        diff->tables[i].rows = g_ptr_array_new_with_free_func(g_free);
        diff->tables[i].by_name = g_hash_table_new(NULL, NULL);
    }
    FOR_EACH (process, diff->old->processes)
        add_process(diff, process, false);
    FOR_EACH (process, diff->new->processes)
        add_process(diff, process, true);
    for (int i = 0; i < DIFF_TABLES; i++) {
        g_ptr_array_sort_with_data(diff->tables[i].rows, by_significant_change,
                                   GINT_TO_POINTER(diff->metric));
        g_clear_pointer(&diff->tables[i].by_name, g_hash_table_unref);
    }
}

static void find_rss_kinds(const struct profile *profile, int64_t bytes[RSS_KINDS])
{
    const struct process *most = profile->processes.rows;
    FOR_EACH (process, profile->processes)
        most = process->own_rss.peak_bytes > most->own_rss.peak_bytes ? process : most;
    rss_kinds_of(most, bytes);
}

static void compare_rss_kinds(struct diff *diff)
{
    int64_t old[RSS_KINDS];
    int64_t new[RSS_KINDS];
    find_rss_kinds(diff->old, old);
    find_rss_kinds(diff->new, new);
    for (int kind = 0; kind < RSS_KINDS; kind++)
        diff->rss_kinds[kind] = (struct change){old[kind], new[kind],
                                                .noise = diff->totals.of[METRIC_OWN_RSS].noise / 2,
                                                .old_estimated = true, .new_estimated = true};
}

static void compare_sites(struct diff *diff)
{
    diff->old_blame = blame_new(diff->old, diff->options);
    diff->new_blame = blame_new(diff->new, diff->options);
    blames_agree(diff->old_blame, diff->new_blame);
    if (diff->old_blame->has_stacks && diff->new_blame->has_stacks)
        diff->sites =
            site_changes_new(diff->old_blame, diff->new_blame, diff->options->group, diff->metric);
}

static void compare_mapped_sites(struct diff *diff)
{
    const struct change *peak = &diff->totals.of[METRIC_MAPPED_PEAK];
    if (diff->options->of_mapped || !diff->sites.significant || diff->metric >= COST_METRICS ||
        !diff_has_metric(diff, METRIC_MAPPED_PEAK) || (peak->old == 0 && peak->new == 0))
        return;
    diff->mapped_options = *diff->options;
    diff->mapped_options.of_mapped = true;
    diff->mapped = g_new(struct diff, 1);
    *diff->mapped =
        (struct diff){diff->old, diff->new, &diff->mapped_options, .metric = diff->metric};
    compare_sites(diff->mapped);
}

bool diff_has_metric(const struct diff *diff, enum metric metric)
{
    if (metric == METRIC_MOMENT)
        return diff->options->at_moment;
    return !ANY(process, diff->old->processes, !process_has_metric(process, metric)) &&
           !ANY(process, diff->new->processes, !process_has_metric(process, metric));
}

struct diff *diff_new(const struct profile *old, const struct profile *new,
                      const struct site_options *options)
{
    bool has_ended = ANY(process, old->processes, process->state != PROCESS_RUNNING) ||
                     ANY(process, new->processes, process->state != PROCESS_RUNNING);
    struct diff *diff = g_new(struct diff, 1);
    *diff = (struct diff){
        .old = old,
        .new = new,
        .options = options,
        .metric = site_options_metric(options, has_ended ? METRIC_PEAK : METRIC_LIVE),
        .tables = {[DIFF_PROGRAMS] = {"programs", "Program", .own_peak = true},
                   [DIFF_PHASES] = {"phases", "Phase", .own_peak = true},
                   [DIFF_ARENAS] = {"arenas", "Arena", .own_peak = false},
                   [DIFF_TAGS] = {"tags", "Tag", .own_peak = false}},
    };
    compare_tables(diff);
    compare_rss_kinds(diff);
    compare_sites(diff);
    compare_mapped_sites(diff);
    return diff;
}

static void clear_sites(struct diff *diff)
{
    site_changes_clear(&diff->sites);
    blame_free(diff->old_blame);
    blame_free(diff->new_blame);
}

void diff_free(struct diff *diff)
{
    if (diff->mapped)
        clear_sites(diff->mapped);
    g_free(diff->mapped);
    clear_sites(diff);
    for (int i = 0; i < DIFF_TABLES; i++)
        g_ptr_array_unref(diff->tables[i].rows);
    g_free(diff);
}

bool diff_mapped_leads(const struct diff *diff)
{
    const struct change *totals = diff->totals.of;
    bool is_live = diff->metric == METRIC_LIVE;
    return significant_size(&totals[is_live ? METRIC_MAPPED_LIVE : METRIC_MAPPED_PEAK]) >
           significant_size(&totals[is_live ? METRIC_LIVE : METRIC_PEAK]);
}

bool row_changed(const struct row_change *row)
{
    for (int metric = 0; metric < COST_METRICS; metric++)
        if (significant_size(&row->of[metric]))
            return true;
    return row->in_old != row->in_new;
}

guint diff_sites_listed(const struct diff *diff)
{
    guint found = diff->sites.significant ? diff->sites.significant->len : 0;
    return diff->options->top ? (guint)smaller(found, diff->options->top) : found;
}
