#include "report/analysis/processes.h"
#include "report/analysis/ranking.h"
#include "report/analysis/runtimes.h"
#include "stats/sort.h"
#include "stats/text/mapped_summary.h"
#include "stats/text/resident_parts.h"
#include "stats/text/site_summary.h"

/* An offset alone says little, so its place is the nearest caller that has a name. */
static const char *place_of(const GArray *trace, int64_t whole, struct scratch *scratch)
{
    const struct trace_step *first = &g_array_index(trace, struct trace_step, 0);
    FOR_EACH_ITEM (const struct trace_step, step, trace)
        if (!*first->frame->function && *step->frame->function)
            return place_under(step->frame->name, step->value, whole, step->estimated, scratch);
    g_autofree char *place = frame_place(first->frame);
    return scratch_text(scratch, place, SIZE_MAX);
}

/* Takes the sites that are part of a runtime's pool out of the blame, and adds them up by pool. */
static void take_pools(struct blame *blame, holder_list *holders)
{
    size_t kept = 0;
    FOR_EACH (site, blame->sites) {
        const char *pool = site->row->cost.at_peak_bytes > 0 ? runtime_pool_of(site) : NULL;
        if (!pool) {
            blame->sites.rows[kept++] = *site;
            continue;
        }
        struct holder_row *holder = holders->rows;
        while (holder < holders->rows + holders->count && holder->function != pool)
            holder++;
        holders->count += holder == holders->rows + holders->count;
        *holder =
            (struct holder_row){pool, "", .bytes = holder->bytes + site->row->cost.at_peak_bytes};
    }
    blame->sites.count = kept;
}

static int by_bytes(const void *a, const void *b)
{
    return descending(((const struct holder_row *)a)->bytes, ((const struct holder_row *)b)->bytes);
}

static void add_top(const GPtrArray *groups, enum metric metric, const struct site_options *options,
                    holder_list *holders, struct scratch *scratch)
{
    for (guint i = 0; i < MIN(groups->len, SUMMARY_HOLDERS); i++) {
        const struct site_group *group = groups->pdata[i];
        if (group->figures.value[metric] <= 0)
            break;
        g_autoptr(GArray) trace = site_group_trace(group, metric, options);
        holders->rows[holders->count++] = (struct holder_row){
            .function = scratch_text(scratch, site_group_frame(group)->name, SIZE_MAX),
            .place = place_of(trace, group->figures.value[metric], scratch),
            .bytes = group->figures.value[metric],
            .error = error_of_variance(group->figures.variance[metric]),
            .bytes_per_hour = group->figures.growth_bytes_per_hour,
            .estimated = group->figures.estimated[metric],
        };
    }
}

static void find_holders(struct process *process, struct site_options all_phases,
                         holder_list *holders, struct scratch *scratch)
{
    g_autoptr(Blame) blame = blame_new(&(struct profile){{process, 1}}, &all_phases);
    if (!LIST_RESERVE(*holders, scratch, SUMMARY_HOLDERS + RUNTIME_POOLS) || !blame->has_stacks)
        return;
    if (all_phases.of_mapped)
        take_pools(blame, holders);
    bool has_pools = holders->count > 0;
    g_autoptr(GPtrArray) groups = site_groups_new(blame, GROUP_FUNCTION, LINES_MATTER);
    site_groups_sort(groups, METRIC_PEAK);
    add_top(groups, METRIC_PEAK, &all_phases, holders, scratch);
    if (has_pools)
        LIST_SORT(*holders, by_bytes);
    holders->count = MIN(holders->count, SUMMARY_HOLDERS);
    FOR_EACH (holder, *holders)
        holder->whole_bytes = blame->total.value[METRIC_PEAK];
    if (blame->total.value[METRIC_GROWTH] > 0 &&
        LIST_RESERVE(process->sites.growers, scratch, SUMMARY_HOLDERS)) {
        site_groups_sort(groups, METRIC_GROWTH);
        add_top(groups, METRIC_GROWTH, &all_phases, &process->sites.growers, scratch);
    }
}

void holders_find(struct process *process, const struct site_options *options,
                  struct scratch *scratch)
{
    find_holders(
        process,
        (struct site_options){.wrappers = options->wrappers, .own_only = options->own_only},
        &process->sites.holders, scratch);
}

void mapped_holders_find(const struct profile *profile, const struct site_options *options,
                         struct scratch *scratch)
{
    const struct process *most = most_mapped_process(profile);
    bool each_is_shown = is_one_process(profile);
    FOR_EACH (process, profile->processes)
        if (each_is_shown ? mapped_leads(process) : process == most)
            find_holders(process,
                         (struct site_options){.wrappers = options->wrappers,
                                               .of_mapped = true,
                                               .own_only = !each_is_shown},
                         &process->sites.mapped_holders, scratch);
}

static void find_first_pinner(struct process *process, const struct site_options *options,
                              struct scratch *scratch)
{
    g_autoptr(Blame) blame = blame_new(&(struct profile){{process, 1}}, options);
    if (!blame->has_stacks || blame->total.value[METRIC_PINNED] <= 0)
        return;
    g_autoptr(GPtrArray) groups = site_groups_new(blame, GROUP_FUNCTION, LINES_MATTER);
    site_groups_sort(groups, METRIC_PINNED);
    const struct site_group *group = groups->pdata[0];
    g_autoptr(GArray) trace = site_group_trace(group, METRIC_PINNED, options);
    process->sites.first_pinner = (struct first_pinner){
        .function = scratch_text(scratch, site_group_frame(group)->name, SIZE_MAX),
        .place = place_of(trace, group->figures.value[METRIC_PINNED], scratch),
        .pinned_bytes = group->figures.value[METRIC_PINNED],
        .live_bytes = group->figures.value[METRIC_LIVE],
        .estimated = group->figures.estimated[METRIC_PINNED],
    };
}

void first_pinners_find(const struct profile *profile, const struct site_options *options,
                        struct scratch *scratch)
{
    FOR_EACH (process, profile->processes)
        if (pinning_matters(process))
            find_first_pinner(process, &(struct site_options){.wrappers = options->wrappers},
                              scratch);
}
