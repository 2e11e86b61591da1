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
        if (blame->sites.rows + blame->sites.count - site > SITES_AHEAD)
            __builtin_prefetch(site[SITES_AHEAD].stack);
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

/* What the walkers at one line have together. */
struct line_sum {
    struct trace_step step;
    const struct line_sum *twin; /* the same call on the other side, or NULL */
};

static GPtrArray *sum_by_line(const GArray *walkers)
{
    GPtrArray *sums = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    FOR_EACH_ITEM (const struct walker, walker, walkers) {
        struct line_sum *sum =
            row_with_key(by_key, sums, frame_line_key(walker->at->frame), sizeof *sum);
        sum->step = (struct trace_step){walker->at->frame, sum->step.value + walker->value,
                                        walker->distant, false};
    }
    return sums;
}

static uint64_t function_key(const struct line_sum *sum)
{
    return *sum->step.frame->function ? sum->step.frame->name_key : sum->step.frame->key;
}

static int by_line(const void *a, const void *b)
{
    return descending((*(struct line_sum *const *)b)->step.frame->line,
                      (*(struct line_sum *const *)a)->step.frame->line);
}

/* From a function's key to its line_sums. */
static GHashTable *lines_by_function(const GPtrArray *sums)
{
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH_POINTER (struct line_sum, sum, sums) {
        void *key = GSIZE_TO_POINTER(function_key(sum));
        if (!g_hash_table_contains(table, key))
            g_hash_table_insert(table, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(table, key), sum);
    }
    return table;
}

/* An edit moves lines. So if there are as many as before they pair in order; otherwise those with
 * equal figures do, and then those with equal numbers. */
static void pair_lines(GPtrArray *lines, GPtrArray *others)
{
    g_ptr_array_sort(lines, by_line);
    g_ptr_array_sort(others, by_line);
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < lines->len; i++)
            for (guint j = 0; j < others->len; j++) {
                struct line_sum *line = lines->pdata[i];
                struct line_sum *other = others->pdata[j];
                bool is_alike = pass == 0 ? line->step.value == other->step.value
                                          : line->step.frame->line == other->step.frame->line;
                if (line->twin || other->twin || !(lines->len == others->len ? i == j : is_alike))
                    continue;
                line->twin = other;
                other->twin = line;
            }
}

static void pair_sums(const GPtrArray *sums, const GPtrArray *other_sums)
{
    g_autoptr(GHashTable) functions = lines_by_function(sums);
    g_autoptr(GHashTable) others = lines_by_function(other_sums);
    GHashTableIter each;
    g_hash_table_iter_init(&each, functions);
    for (void *key, *lines; g_hash_table_iter_next(&each, &key, &lines);)
        if (g_hash_table_contains(others, key))
            pair_lines(lines, g_hash_table_lookup(others, key));
}

static bool is_estimated_at(const GArray *walkers, const struct frame *frame, enum metric metric)
{
    FOR_EACH_ITEM (const struct walker, walker, walkers)
        if (frame && frame_line_key(walker->at->frame) == frame_line_key(frame) &&
            site_figures_to(walker->site, site_depth_of(walker->site, walker->at))
                .estimated[metric])
            return true;
    return false;
}

/* The line at which `walkers` have most beyond `others`. `twin` is set to where those then are. */
static struct trace_step heaviest_step(const GArray *walkers, const GArray *others,
                                       enum metric metric, const struct frame **twin)
{
    g_autoptr(GPtrArray) sums = sum_by_line(walkers);
    g_autoptr(GPtrArray) other_sums = sum_by_line(others);
    if (other_sums->len > 0)
        pair_sums(sums, other_sums);
    struct trace_step heaviest = {0};
    FOR_EACH_POINTER (const struct line_sum, sum, sums) {
        int64_t value = sum->step.value - (sum->twin ? sum->twin->step.value : 0);
        if (heaviest.frame && value <= heaviest.value)
            continue;
        heaviest = sum->step;
        heaviest.value = value;
        *twin = sum->twin ? sum->twin->step.frame : NULL;
    }
    heaviest.estimated =
        is_estimated_at(walkers, heaviest.frame, metric) || is_estimated_at(others, *twin, metric);
    return heaviest;
}

/* Moves those at `frame` on to their next caller, and drops the others. */
static void step_outwards(GArray *walkers, const struct frame *frame, bool brief)
{
    guint kept = 0;
    for (guint i = 0; i < walkers->len; i++) {
        struct walker walker = g_array_index(walkers, struct walker, i);
        const struct stack *caller = stack_next_caller(walker.at);
        if (!caller || !frame || frame_line_key(walker.at->frame) != frame_line_key(frame))
            continue;
        walker.at = brief ? stack_next_named(caller) : caller;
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

static GArray *walkers_new(const struct site_group *group, enum metric metric)
{
    GArray *walkers = g_array_new(false, false, sizeof(struct walker));
    for (guint i = 0; group && i < group->sites->len; i++) {
        const struct site *site = group->sites->pdata[i];
        struct walker walker = {site, site->stack, site_figures_of(site->row).value[metric], false};
        g_array_append_val(walkers, walker);
    }
    return walkers;
}

GArray *site_group_trace_beyond(const struct site_group *group, const struct site_group *other,
                                enum metric metric, const struct site_options *options)
{
    g_autoptr(GArray) walkers = walkers_new(group, metric);
    g_autoptr(GArray) others = walkers_new(other, metric);
    bool brief = options->group == GROUP_FUNCTION && !options->depth;
    GArray *steps = g_array_new(false, false, sizeof(struct trace_step));
    while (walkers->len > 0 && steps->len < depth_for(options)) {
        const struct frame *twin = NULL;
        struct trace_step step = heaviest_step(walkers, others, metric, &twin);
        g_array_append_val(steps, step);
        step_outwards(walkers, step.frame, brief);
        step_outwards(others, twin, brief);
    }
    return steps;
}

GArray *site_group_trace(const struct site_group *group, enum metric metric,
                         const struct site_options *options)
{
    return site_group_trace_beyond(group, NULL, metric, options);
}
