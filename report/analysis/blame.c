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

static bool matches_any(const struct repeated_text *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (fnmatch(patterns->rows[i], name, FNM_NOESCAPE) == 0 ||
            strcmp(patterns->rows[i], name) == 0)
            return true;
    return false;
}

static enum overruling overrule(const char *name, const void *context)
{
    const struct overrulings *overrulings = context;
    return matches_any(&overrulings->wrappers, name) ? ALWAYS_A_WRAPPER : AS_THE_RULES_SAY;
}

struct stack_maker stack_maker_for(const struct overrulings *overrulings)
{
    return (struct stack_maker){.overrule = overrule, .overrulings = overrulings};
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

static void add_sites(struct builder *builder, const struct process *process, bool with_inherited)
{
    struct blame *blame = builder->blame;
    struct process_stacks stacks = process_stacks_make(&builder->maker, process);
    require_memory(blame);
    bool of_mapped = builder->options->of_mapped;
    struct call_sites sites = chosen_sites(process, builder->options);
    FOR_EACH (row, sites.rows) {
        const char *phase = builder->options->phase;
        if (phase && strcmp(phase, phase_of_row(process, row, of_mapped)) != 0)
            continue;
        struct site site = site_of_row(&stacks, row, of_mapped);
        if (site.full_stack == stacks.inherited && !with_inherited)
            continue;
        blame->sites.rows[blame->sites.count++] = site;
        struct site_figures figures = site_figures_to(&site, site.full_stack->depth);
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
    struct builder builder = {blame, options, stack_maker_for(&options->overrulings)};
    builder.maker.scratch = &blame->scratch;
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
