#include "report/check/measure.h"

#include "report/analysis/processes.h"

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
    return threads > 1;
}

static struct scope *scope_named(struct figures *figures, enum scope_kind kind, const char *text)
{
    g_autofree char *name = printable(text);
    return figures_scope(figures, kind, name);
}

static void add_part(struct scope *scope, const struct process *process,
                     const int64_t part[METRICS])
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        struct range *range = &scope->of[metric];
        range->high = metric == METRIC_PEAK ? larger(range->high, part[metric])
                                            : range->high + larger(part[metric], 0);
        range->low = range->high;
    }
    scope->processes++;
    scope->threaded |= is_threaded(process);
}

static void add_process(struct figures *figures, const struct process *process)
{
    const struct totals *totals = &process->totals;
    int64_t own_live_bytes = totals->live_bytes;
    FOR_EACH (phase, process->phases) {
        if (is_inherited(process, phase)) {
            own_live_bytes -= phase->cost.live_bytes;
            continue;
        }
        add_part(scope_named(figures, SCOPE_PHASE, phase->name), process,
                 (int64_t[METRICS]){phase->rise_bytes + totals->peak_error_bytes,
                                    phase->cost.allocations, phase->cost.allocated_bytes,
                                    at_exit(process, phase->cost.live_bytes)});
    }
    FOR_EACH (task, process->tasks)
        if (task->count > 0)
            add_part(scope_named(figures, SCOPE_TASK, task->name), process,
                     (int64_t[METRICS]){task->figures.peak_bytes, task->figures.allocations,
                                        task->figures.allocated_bytes, task->figures.net_bytes});
    const int64_t whole[METRICS] = {own_peak_bytes(process) + totals->peak_error_bytes,
                                    totals->allocations, totals->allocated_bytes,
                                    at_exit(process, own_live_bytes),
                                    process->leaks.lost_bytes - process->leaks.suppressed_bytes};
    add_part(scope_named(figures, SCOPE_PROGRAM, process->program), process, whole);
    add_part(figures_scope(figures, SCOPE_COMMAND, ""), process, whole);
}

/* An offset changes with each build. So unnamed code counts for the nearest named function that
 * called it in its own module, or else for the module, whose version is left out. */
char *site_function(const struct site *site)
{
    const struct frame *blamed = site->stack->frame;
    for (const struct stack *at = site->stack; at && at->frame->build == blamed->build;
         at = at->caller)
        if (*at->frame->function && (at == site->stack || !at->frame->wrapper))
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

/* Adds one process's functions: as in a scope, peaks are not summed across processes. */
static void take_functions(struct figures *figures, const struct figures *part)
{
    FOR_EACH_NODE (node, part->scopes) {
        const struct scope *from = g_tree_node_value(node);
        struct scope *to = figures_scope(figures, from->kind, from->name);
        FOR_EACH_NODE (function, from->functions) {
            const int64_t *values = g_tree_node_value(function);
            int64_t *sums = scope_function(to, g_tree_node_key(function));
            for (enum metric metric = 0; metric < METRICS; metric++)
                sums[metric] = metric == METRIC_PEAK ? larger(sums[metric], values[metric])
                                                     : sums[metric] + values[metric];
        }
    }
}

static void add_site(struct figures *figures, const struct site *site)
{
    g_autofree char *function = site_function(site);
    struct site_figures cost = site_figures_of(site->row);
    cost.value[SITE_LIVE] = at_exit(site->process, cost.value[SITE_LIVE]);
    for (enum scope_kind kind = 0; kind < SCOPE_KINDS; kind++) {
        g_autofree char *name = scope_name_of(site, kind);
        if (!name)
            continue;
        int64_t *sums = scope_function(figures_scope(figures, kind, name), function);
        for (enum metric metric = 0; metric < METRICS; metric++)
            sums[metric] += larger(cost.value[metric_rows[metric].site], 0);
    }
}

static void add_functions(struct figures *figures, const struct blame *blame)
{
    for (size_t i = 0; i < blame->sites.count;) {
        g_autoptr(Figures) part = figures_new();
        const struct process *process = blame->sites.rows[i].process;
        for (; i < blame->sites.count && blame->sites.rows[i].process == process; i++)
            add_site(part, &blame->sites.rows[i]);
        take_functions(figures, part);
    }
}

struct figures *figures_measure(const struct profile *profile, const struct blame *blame,
                                bool scanned)
{
    struct figures *figures = figures_new();
    figures->scanned = scanned;
    FOR_EACH (process, profile->processes)
        add_process(figures, process);
    if (blame)
        add_functions(figures, blame);
    return figures;
}
