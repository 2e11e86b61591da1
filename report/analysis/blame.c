#include "report/analysis/blame.h"

#include "report/analysis/site_options.h"
#include "report/arrays.h"
#include "report/input/load.h"

#include <fnmatch.h>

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
    if (matches_any(&overrulings->holders, name))
        return NEVER_A_WRAPPER;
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

static void add_sites(struct blame *blame, const struct process_stacks *stacks,
                      const struct site_options *options, bool with_inherited)
{
    const struct process *process = stacks->process;
    bool of_mapped = options->of_mapped;
    struct call_sites sites = chosen_sites(process, options);
    FOR_EACH (row, sites.rows) {
        const char *phase = options->phase;
        if (phase && strcmp(phase, phase_of_row(process, row, of_mapped)) != 0)
            continue;
        struct site site = site_of_row(stacks, row, of_mapped);
        if (site.full_stack == stacks->inherited && !with_inherited)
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
    blame->maker = stack_maker_for(&options->overrulings);
    blame->maker.scratch = &blame->scratch;
    g_autoptr(GArray) all_stacks = g_array_new(FALSE, FALSE, sizeof(struct process_stacks));
    size_t count = 0;
    FOR_EACH (process, profile->processes) {
        if (process_is_superseded(profile, process))
            continue;
        struct process_stacks stacks = process_stacks_make(&blame->maker, process);
        g_array_append_val(all_stacks, stacks);
        count += chosen_sites(process, options).rows.count;
    }
    blame->sites.rows = scratch_take(&blame->scratch, count, sizeof(struct site));
    require_memory(blame);
    /* Among several processes, inherited blocks are already there under the parent's sites. */
    bool with_inherited = (profile->processes.count == 1 && !options->own_only) || options->phase;
    FOR_EACH_ITEM (const struct process_stacks, stacks, all_stacks)
        add_sites(blame, stacks, options, with_inherited);
    return blame;
}

static void share_askers(void *other, uint64_t function, uint64_t value)
{
    struct askers *own = (struct askers *)value;
    struct askers *others = (struct askers *)map_get(other, function);
    if (others && askers_are_many(own) != askers_are_many(others))
        own->count = others->count = MANY_ASKERS;
}

void blames_agree(struct blame *one, struct blame *other)
{
    map_visit(&one->maker.askers, share_askers, &other->maker.askers);
    FOR_EACH (site, one->sites)
        site_choose_blamed(site);
    FOR_EACH (site, other->sites)
        site_choose_blamed(site);
}

void blame_as_before(struct blame *blame, bool (*was_holder)(const char *name, const void *context),
                     const void *context)
{
    FOR_EACH (site, blame->sites) {
        const struct stack *holder = site->full_stack->blamed;
        while (holder && holder->frame->askers && !was_holder(holder->frame->name, context))
            holder = stack_next_caller(holder);
        if (holder && holder != site->stack && was_holder(holder->frame->name, context)) {
            site->stack = holder;
            site->blame_depth = site_depth_of(site, holder);
        }
    }
}

void blame_free(struct blame *blame)
{
    stack_maker_release(&blame->maker);
    scratch_release(&blame->scratch);
    g_free(blame);
}
