#include "report/analysis/blame.h"

#include "report/analysis/site_options.h"
#include "report/input/load.h"

#include <fnmatch.h>

struct builder {
    struct blame *blame;
    const struct site_options *options;
    struct stack_maker maker;
};

static void require_memory(const struct blame *blame)
{
    if (blame->scratch.exhausted)
        exit(complain(EXIT_FAILURE, "there is not enough memory for the call sites"));
}

static bool is_added_wrapper(const char *name, const void *patterns)
{
    const struct repeated_text *added = patterns;
    for (size_t i = 0; i < added->count; i++)
        if (fnmatch(added->rows[i], name, FNM_NOESCAPE) == 0 || strcmp(added->rows[i], name) == 0)
            return true;
    return false;
}

struct site_figures site_figures_to(const struct site *site, int64_t depth)
{
    const struct site_row *row = site->row;
    bool only_sampled = site->process->sites.only_sampled;
    struct site_figures figures = site_figures_of(row);
    figures.depth = depth;
    if (site_is_exact_to(site, depth))
        return figures;
    for (enum metric metric = 0; metric < SITE_METRICS; metric++) {
        double error = (double)figure_at(row, metric_rows[metric].site.error_offset);
        figures.variance[metric] = error * error;
        /* A site that holds nothing has nothing to divide. */
        figures.estimated[metric] = only_sampled || figures.value[metric] || error > 0;
    }
    /* Temporaries are divided by a share of the same samples as the allocations. */
    double temporary_share =
        (double)larger(row->temporaries, 0) / (double)larger(row->cost.allocations, 1);
    figures.variance[METRIC_TEMPORARIES] = figures.variance[METRIC_ALLOCATIONS] * temporary_share;
    return figures;
}

static struct call_sites chosen_sites(const struct process *process,
                                      const struct site_options *options)
{
    return options->of_mapped ? mapped_sites_of(&process->sites) : process->sites;
}

static const char *phase_of(const struct process *process, const struct site_row *row,
                            bool of_mapped)
{
    if (of_mapped && row->phase == NO_PHASE && row->node == NO_NODE && process->forked)
        return INHERITED_NAME;
    return row->phase == NO_PHASE ? "" : process->phases.rows[row->phase].name;
}

static void add_sites(struct builder *builder, const struct process *process, bool with_inherited)
{
    struct blame *blame = builder->blame;
    const struct stack **stacks = stacks_make(&builder->maker, &process->sites);
    const struct stack *inherited = stack_standing_in(&builder->maker, "(" INHERITED_NAME ")");
    const struct stack *other = stack_standing_in(&builder->maker, "(" OTHER_NAME ")");
    require_memory(blame);
    bool of_mapped = builder->options->of_mapped;
    struct call_sites sites = chosen_sites(process, builder->options);
    FOR_EACH (row, sites.rows) {
        const char *phase = phase_of(process, row, of_mapped);
        if (builder->options->phase && g_strcmp0(builder->options->phase, phase) != 0)
            continue;
        bool is_inherited = row->node == NO_NODE && g_strcmp0(phase, INHERITED_NAME) == 0;
        if (is_inherited && !with_inherited)
            continue;
        const struct stack *stack = is_inherited ? inherited : other;
        if (row->node != NO_NODE)
            stack = stacks[row->node];
        struct site *site = &blame->sites.rows[blame->sites.count++];
        *site = site_blamed(process, row, stack);
        site->is_mapped = of_mapped;
        struct site_figures figures = site_figures_to(site, stack->depth);
        site_figures_add(&blame->total, &figures);
        blame->exact_frames = larger(blame->exact_frames, row->exact_frames);
    }
    blame->scanned |= process->leaks.measured && !of_mapped;
    blame->has_residency |=
        of_mapped && process->mapped.measured && process->mapped.resident_bytes != NOT_READ;
    blame->has_pinning |= process->pinning.measured && !of_mapped;
    blame->has_stacks |= sites.mode != STACKS_NONE;
    blame->only_sampled |= sites.only_sampled;
    blame->estimated = blame->only_sampled || has_estimate(&blame->total);
    if (sites.mode == STACKS_SAMPLED) {
        blame->sampled = true;
        blame->sample_bytes = larger(blame->sample_bytes, process->sites.sample_bytes);
    }
}

struct blame *blame_new(const struct profile *profile, const struct site_options *options)
{
    struct blame *blame = g_new0(struct blame, 1);
    struct builder builder = {
        blame, options, {&blame->scratch, is_added_wrapper, .added = &options->wrappers}};
    size_t count = 0;
    FOR_EACH (process, profile->processes)
        count += chosen_sites(process, options).rows.count;
    blame->sites.rows = scratch_take(&blame->scratch, count, sizeof(struct site));
    /* Among several processes, inherited blocks are already there under the parent's sites. */
    bool with_inherited = (profile->processes.count == 1 && !options->own_only) || options->phase;
    FOR_EACH (process, profile->processes) {
        if (!process_is_superseded(profile, process))
            add_sites(&builder, process, with_inherited);
    }
    stack_maker_release(&builder.maker);
    return blame;
}

void blame_free(struct blame *blame)
{
    scratch_release(&blame->scratch);
    g_free(blame);
}
