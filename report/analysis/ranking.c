#include "report/analysis/ranking.h"

#include "stats/sort.h"

enum { FUNCTION_DEPTH = 3, STACK_DEPTH = 16 };

static uint64_t key_of(const struct stack *stack, enum site_grouping grouping, enum line_rule lines)
{
    if (grouping == GROUP_MODULE)
        return key_with_text(0, stack->frame->module);
    if (grouping == GROUP_FUNCTION)
        return stack->frame->key;
    return lines == LINES_MATTER ? stack->key_with_lines : stack->key;
}

static void free_group(void *data)
{
    struct site_group *group = data;
    g_ptr_array_unref(group->sites);
    g_free(group);
}

GPtrArray *site_groups_new(const struct blame *blame, enum site_grouping grouping,
                           enum line_rule lines)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    FOR_EACH (site, blame->sites) {
        uint64_t key = key_of(site->stack, grouping, lines);
        struct site_group *group = row_with_key(by_key, groups, key, sizeof *group);
        if (!group->sites)
            *group = (struct site_group){.key = key, .sites = g_ptr_array_new()};
        struct site_figures figures = site_figures_to(
            site, grouping == GROUP_STACK ? site->full_stack->depth : site->blame_depth);
        site_figures_add(&group->figures, &figures);
        g_ptr_array_add(group->sites, site);
    }
    return groups;
}

const struct frame *site_group_frame(const struct site_group *group)
{
    const struct site *first = group->sites->pdata[0];
    return first->stack->frame;
}

static int by_metric(const void *a, const void *b, void *data)
{
    const struct site_group *first = *(struct site_group *const *)a;
    const struct site_group *second = *(struct site_group *const *)b;
    int metric = GPOINTER_TO_INT(data);
    int order = descending(first->figures.value[metric], second->figures.value[metric]);
    for (metric = 0; metric < SITE_METRICS && order == 0; metric++)
        order = descending(first->figures.value[metric], second->figures.value[metric]);
    return order ? order : strcmp(site_group_frame(first)->name, site_group_frame(second)->name);
}

void site_groups_sort(GPtrArray *groups, enum metric metric)
{
    g_ptr_array_sort_with_data(groups, by_metric, GINT_TO_POINTER(metric));
}

/* A site on its way outwards. */
struct walker {
    const struct site *site;
    const struct stack *at;
    int64_t value;
    bool distant;
};

static struct trace_step heaviest_step(const GArray *walkers, enum metric metric)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    struct trace_step heaviest = {0};
    FOR_EACH_ITEM (const struct walker, walker, walkers) {
        void *key = GSIZE_TO_POINTER(frame_line_key(walker->at->frame));
        int64_t sum = (int64_t)g_hash_table_lookup(sums, key) + walker->value;
        g_hash_table_insert(sums, key, GSIZE_TO_POINTER(sum));
        if (!heaviest.frame || sum > heaviest.value)
            heaviest = (struct trace_step){walker->at->frame, sum, walker->distant, false};
    }
    FOR_EACH_ITEM (const struct walker, walker, walkers) {
        if (!heaviest.estimated &&
            frame_line_key(walker->at->frame) == frame_line_key(heaviest.frame))
            heaviest.estimated =
                site_figures_to(walker->site, site_depth_of(walker->site, walker->at))
                    .estimated[metric];
    }
    return heaviest;
}

static const struct stack *next_caller(const struct stack *stack)
{
    return stack->caller ? stack->caller->blamed : NULL;
}

/* A few names say more than a few offsets, unless they are only those of the C runtime. */
static const struct stack *next_named(const struct stack *stack)
{
    const struct stack *named = stack;
    while (named && !*named->frame->function)
        named = next_caller(named);
    return named && !frame_in_libc(named->frame) ? named : stack;
}

/* Moves those at `frame` on to their next caller, and drops the others. */
static void step_outwards(GArray *walkers, const struct frame *frame, bool brief)
{
    guint kept = 0;
    for (guint i = 0; i < walkers->len; i++) {
        struct walker walker = g_array_index(walkers, struct walker, i);
        const struct stack *caller = next_caller(walker.at);
        if (!caller || frame_line_key(walker.at->frame) != frame_line_key(frame))
            continue;
        walker.at = brief ? next_named(caller) : caller;
        walker.distant = walker.at != caller;
        g_array_index(walkers, struct walker, kept++) = walker;
    }
    g_array_set_size(walkers, kept);
}

static int64_t depth_for(const struct site_options *options)
{
    if (options->group == GROUP_MODULE)
        return 1;
    if (options->depth)
        return options->depth;
    return options->group == GROUP_STACK ? STACK_DEPTH : FUNCTION_DEPTH;
}

GArray *site_group_trace(const struct site_group *group, enum metric metric,
                         const struct site_options *options)
{
    g_autoptr(GArray) walkers = g_array_new(false, false, sizeof(struct walker));
    FOR_EACH_POINTER (const struct site, site, group->sites) {
        struct walker walker = {site, site->stack, site_figures_of(site->row).value[metric], false};
        g_array_append_val(walkers, walker);
    }
    GArray *steps = g_array_new(false, false, sizeof(struct trace_step));
    while (walkers->len > 0 && steps->len < depth_for(options)) {
        struct trace_step step = heaviest_step(walkers, metric);
        g_array_append_val(steps, step);
        step_outwards(walkers, step.frame, options->group == GROUP_FUNCTION && !options->depth);
    }
    return steps;
}
