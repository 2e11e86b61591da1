#include "report/analysis/blame.h"

#include "report/analysis/site_options.h"
#include "report/arrays.h"
#include "report/input/load.h"

#include <fnmatch.h>

/* It has a count of references. */
struct profile_stacks {
    struct stack_maker maker;
    struct scratch scratch;
    GArray *by_process; /* of struct process_stacks, whose processes may be gone */
    GPtrArray *trees;   /* the nodes that each was made from */
};

static void require_memory(bool has_it)
{
    if (!has_it)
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

/* Its nearest callers were mostly made just before it. */
static void prefetch_stack(const struct process_stacks *stacks, const struct site_row *row)
{
    for (int64_t node = row->node; node > NO_NODE && node > row->node - 3; node--)
        __builtin_prefetch(stacks->by_node[node]);
}

static void add_sites(struct blame *blame, const struct process_stacks *stacks,
                      const struct site_options *options, bool with_inherited)
{
    const struct process *process = stacks->process;
    bool of_mapped = options->of_mapped;
    struct call_sites sites = chosen_sites(process, options);
    FOR_EACH (row, sites.rows) {
        if (sites.rows.rows + sites.rows.count - row > SITES_AHEAD)
            prefetch_stack(stacks, row + SITES_AHEAD);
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

static void profile_stacks_clear(void *data)
{
    struct profile_stacks *stacks = data;
    stack_maker_release(&stacks->maker);
    scratch_release(&stacks->scratch);
    g_array_unref(stacks->by_process);
    g_ptr_array_unref(stacks->trees);
}

static void profile_stacks_unref(struct profile_stacks *stacks)
{
    g_rc_box_release_full(stacks, profile_stacks_clear);
}

void kept_stacks_clear(struct kept_stacks *kept)
{
    g_clear_pointer(&kept->latest, profile_stacks_unref);
}

static struct profile_stacks *profile_stacks_new(const GPtrArray *processes,
                                                 const struct overrulings *overrulings)
{
    struct profile_stacks *stacks = g_rc_box_new0(struct profile_stacks);
    stacks->maker = stack_maker_for(overrulings);
    stacks->maker.scratch = &stacks->scratch;
    stacks->by_process = g_array_new(FALSE, FALSE, sizeof(struct process_stacks));
    stacks->trees = g_ptr_array_new();
    FOR_EACH_POINTER (const struct process, process, processes) {
        struct process_stacks made = process_stacks_make(&stacks->maker, process);
        g_array_append_val(stacks->by_process, made);
        g_ptr_array_add(stacks->trees, process->sites.nodes.rows);
    }
    require_memory(!stacks->scratch.exhausted);
    return stacks;
}

static bool are_stacks_of(const struct profile_stacks *stacks, const GPtrArray *processes)
{
    bool is_same = stacks && stacks->trees->len == processes->len;
    for (guint i = 0; is_same && i < processes->len; i++)
        is_same = stacks->trees->pdata[i] ==
                  ((const struct process *)processes->pdata[i])->sites.nodes.rows;
    return is_same;
}

static struct profile_stacks *stacks_for(const GPtrArray *processes,
                                         const struct site_options *options)
{
    struct kept_stacks *kept = options->kept_stacks;
    if (!kept || processes->len == 0)
        return profile_stacks_new(processes, &options->overrulings);
    if (!are_stacks_of(kept->latest, processes)) {
        kept_stacks_clear(kept);
        kept->latest = profile_stacks_new(processes, &options->overrulings);
    }
    return g_rc_box_acquire(kept->latest);
}

struct blame *blame_new(const struct profile *profile, const struct site_options *options)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    size_t count = 0;
    FOR_EACH (process, profile->processes) {
        if (process_is_superseded(profile, process))
            continue;
        g_ptr_array_add(processes, process);
        count += chosen_sites(process, options).rows.count;
    }
    struct blame *blame = g_new0(struct blame, 1);
    blame->stacks = stacks_for(processes, options);
    require_memory(LIST_RESERVE(blame->sites, &blame->scratch, count));
    /* Among several processes, inherited blocks are already there under the parent's sites. */
    bool with_inherited = (profile->processes.count == 1 && !options->own_only) || options->phase;
    for (guint i = 0; i < processes->len; i++) {
        struct process_stacks stacks =
            g_array_index(blame->stacks->by_process, struct process_stacks, i);
        stacks.process = processes->pdata[i];
        add_sites(blame, &stacks, options, with_inherited);
    }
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
    map_visit(&one->stacks->maker.askers, share_askers, &other->stacks->maker.askers);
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
    profile_stacks_unref(blame->stacks);
    scratch_release(&blame->scratch);
    g_free(blame);
}
