#include "report/check/measure.h"

#include "report/analysis/processes.h"
#include "stats/blame/runtimes.h"
#include "stats/text/rss_kinds.h"

/* What a process holds when it calls exec is dropped, and is no more live at exit than
 * its stack. */
static int64_t at_exit(const struct process *process, int64_t live_bytes)
{
    return process->state == PROCESS_REPLACED ? 0 : live_bytes;
}

static bool is_inherited(const struct process *process, const struct phase_row *phase)
{
    return process->forked && g_strcmp0(phase->name, INHERITED_NAME) == 0;
}

static bool is_threaded(const struct process *process)
{
    int64_t threads = 0;
    FOR_EACH (arena, process->arenas)
        threads += arena->cost.allocations > 0 ? arena->threads : 0;
    return threads > 1 || process->mapped.threaded;
}

static struct scope *scope_named(struct figures *figures, enum scope_kind kind, const char *text)
{
    g_autofree char *name = printable(text);
    return figures_scope(figures, kind, name);
}

static void add_part(struct scope *scope, const struct process *process,
                     const int64_t part[METRICS])
{
    FOR_EACH_METRIC (metric, check) {
        struct range *range = &scope->of[metric];
        range->low = range->high = metric_merge(metric, range->high, larger(part[metric], 0));
    }
    scope->processes++;
    scope->threaded |= is_threaded(process);
}

static void add_process(struct figures *figures, const struct process *process)
{
    int64_t whole[METRICS];
    for (enum metric metric = 0; metric < METRICS; metric++)
        whole[metric] = own_metric(process, metric);
    FOR_EACH (row, process->sites.rows)
        whole[METRIC_LOST] += lost_weight(row) - row->lost_bytes;
    FOR_EACH (phase, process->phases) {
        if (is_inherited(process, phase)) {
            whole[METRIC_LIVE] -= phase->cost.live_bytes;
            continue;
        }
        int64_t part[METRICS] = {0};
        for (enum metric metric = 0; metric < COST_METRICS; metric++)
            part[metric] = cost_metric(&phase->cost, metric);
        part[METRIC_PEAK] = phase->rise_bytes + process->totals.peak_error_bytes;
        part[METRIC_LIVE] = at_exit(process, part[METRIC_LIVE]);
        add_part(scope_named(figures, SCOPE_PHASE, phase->name), process, part);
    }
    FOR_EACH (task, process->tasks)
        if (task->count > 0)
            add_part(scope_named(figures, SCOPE_TASK, task->name), process,
                     (int64_t[METRICS]){[METRIC_PEAK] = task->figures.peak_bytes,
                                        [METRIC_LIVE] = task->figures.net_bytes,
                                        [METRIC_ALLOCATIONS] = task->figures.allocations,
                                        [METRIC_ALLOCATED] = task->figures.allocated_bytes});
    whole[METRIC_PEAK] += process->totals.peak_error_bytes;
    whole[METRIC_LIVE] = at_exit(process, whole[METRIC_LIVE]);
    add_part(scope_named(figures, SCOPE_PROGRAM, process->program), process, whole);
    add_part(figures_scope(figures, SCOPE_COMMAND, ""), process, whole);
}

/* An offset changes with each build. So unnamed code counts for the nearest named function that
 * called it in its own module, or else for the module, whose version is left out. */
char *site_function(const struct site *site)
{
    const char *pool = site->is_mapped ? runtime_pool_of(site) : NULL;
    if (pool)
        return g_strdup(pool);
    const struct frame *blamed = site->stack->frame;
    for (const struct stack *at = site->stack; at && at->frame->build == blamed->build;
         at = at->caller)
        if (*at->frame->function && (at == site->stack || !frame_is_wrapper(at->frame)))
            return printable(at->frame->name);
    if (!blamed->build)
        return printable(blamed->name);
    const char *version = strstr(blamed->module, ".so.");
    int length = version ? (int)(version - blamed->module) + 3 : (int)strlen(blamed->module);
    g_autofree char *name = g_strdup_printf("(unnamed code of %.*s)", length, blamed->module);
    return printable(name);
}

/* The name of the scope of one kind that a site counts in, or NULL. */
static char *scope_name_of(const struct site *site, enum scope_kind kind)
{
    const struct process *process = site->process;
    if (site->is_mapped)
        return kind > SCOPE_PROGRAM ? NULL
                                    : printable(kind == SCOPE_PROGRAM ? process->program : "");
    if (process->sites.mode != STACKS_ALL || site->row->phase == NO_PHASE || kind == SCOPE_TASK)
        return NULL;
    const struct phase_row *phase = &process->phases.rows[site->row->phase];
    if (is_inherited(process, phase))
        return NULL;
    return printable(kind == SCOPE_PHASE     ? phase->name
                     : kind == SCOPE_PROGRAM ? process->program
                                             : "");
}

bool site_is_in(const struct site *site, const struct scope *scope)
{
    g_autofree char *name = scope_name_of(site, scope->kind);
    return g_strcmp0(name, scope->name) == 0;
}

static void add_site(struct figures *figures, const struct site *site)
{
    g_autofree char *function = site_function(site);
    struct site_figures cost = site_figures_of(site->row);
    cost.value[METRIC_LIVE] = at_exit(site->process, cost.value[METRIC_LIVE]);
    for (enum scope_kind kind = 0; kind < SCOPE_KINDS; kind++) {
        g_autofree char *name = scope_name_of(site, kind);
        if (!name)
            continue;
        int64_t *sums = scope_function(figures_scope(figures, kind, name), function);
        for (enum metric metric = 0; metric < SITE_METRICS; metric++)
            sums[metric] += metric_rows[metric].place.check ? larger(cost.value[metric], 0) : 0;
    }
}

static void add_to_process(struct figures *figures, const struct process *process, const char *name,
                           enum metric metric, int64_t value)
{
    if (value <= 0)
        return;
    scope_function(figures_scope(figures, SCOPE_COMMAND, ""), name)[metric] += value;
    scope_function(scope_named(figures, SCOPE_PROGRAM, process->program), name)[metric] += value;
}

/* What was mapped at the peak and is gone is taken to have been resident. */
static int64_t resident_weight(const struct site *site)
{
    const struct cost *cost = &site->row->cost;
    if (site->process->mapped.resident_bytes == NOT_READ)
        return larger(cost->at_peak_bytes, 0);
    return site->row->resident_bytes + larger(cost->at_peak_bytes - cost->live_bytes, 0);
}

typedef LIST(const struct site) site_run;

/* The mapped part of RSS goes to the functions that mapped it, if they are known. */
static void add_outside_heap(struct figures *figures, const struct process *process,
                             site_run mapped)
{
    int64_t kinds[RSS_KINDS];
    rss_kinds_of(process, kinds);
    double all_weight = 0;
    FOR_EACH (site, mapped)
        all_weight += (double)resident_weight(site);
    FOR_EACH (site, mapped) {
        g_autofree char *function = site_function(site);
        double share = (double)resident_weight(site) / MAX(all_weight, 1);
        if (site->row->phase != NO_PHASE)
            add_to_process(figures, process, function, METRIC_MAPPED_PEAK,
                           site->row->cost.at_peak_bytes);
        add_to_process(figures, process, function, METRIC_OWN_RSS,
                       (int64_t)(share * (double)kinds[RSS_MAPPED]));
    }
    for (int kind = 0; kind < RSS_KINDS; kind++)
        if (kind != RSS_MAPPED || all_weight == 0)
            add_to_process(figures, process, rss_kind_words[kind].phrase, METRIC_OWN_RSS,
                           kinds[kind]);
}

/* A blame has its sites in the order of their processes. */
static site_run take_sites(const struct blame *blame, size_t *taken, const struct process *process)
{
    size_t first = *taken;
    while (*taken < blame->sites.count && blame->sites.rows[*taken].process == process)
        ++*taken;
    return (site_run){*taken > first ? &blame->sites.rows[first] : NULL, *taken - first};
}

static void add_functions(struct figures *figures, const struct profile *profile,
                          const struct blames *blames)
{
    size_t heap_taken = 0;
    size_t mapped_taken = 0;
    FOR_EACH (process, profile->processes) {
        g_autoptr(Figures) part = figures_new();
        site_run heap = take_sites(blames->heap, &heap_taken, process);
        site_run mapped = take_sites(blames->mapped, &mapped_taken, process);
        FOR_EACH (site, heap)
            add_site(part, site);
        add_outside_heap(part, process, blames->mapped->has_stacks ? mapped : (site_run){0});
        FOR_EACH_SCOPE (scope, part)
            scope_add_functions(figures_scope(figures, scope->kind, scope->name), scope, false);
    }
}

void blames_free(struct blames *blames)
{
    blame_free(blames->heap);
    blame_free(blames->mapped);
    g_free(blames);
}

struct blames *blames_new(const struct profile *profile, struct site_options options)
{
    struct blames *blames = g_new(struct blames, 1);
    options.of_mapped = false;
    blames->heap = blame_new(profile, &options);
    options.of_mapped = true;
    blames->mapped = blame_new(profile, &options);
    return blames;
}

struct figures *figures_measure(const struct profile *profile, const struct blames *blames,
                                bool scanned)
{
    struct figures *figures = figures_new();
    FOR_EACH_METRIC (metric, check)
        figures->has[metric] = metric == METRIC_LOST ? scanned
                                                     : ANY(process, profile->processes,
                                                           process_has_metric(process, metric));
    FOR_EACH (process, profile->processes)
        add_process(figures, process);
    if (blames)
        add_functions(figures, profile, blames);
    return figures;
}
