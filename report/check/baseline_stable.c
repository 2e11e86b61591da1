/* Keeping a baseline small, and the same for as long as the program is. */
#include "report/check/baseline.h"

/* A function is listed if it has a hundredth of some metric. A steady figure is the same one if it
 * is within a thousandth, as when a pid or a folder's name is longer. */
enum { LISTED_DIVISOR = 100, SAME_DIVISOR = 1000 };

/* A function's peak is its part of the process's, which says nothing of a phase's rise. */
static bool is_listed(const struct scope *scope, const int64_t *values)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        bool comparable =
            scope->kind != SCOPE_PHASE || (metric != METRIC_PEAK && metric != METRIC_LOST);
        if (comparable && values[metric] > scope->of[metric].high / LISTED_DIVISOR)
            return true;
    }
    return false;
}

int64_t baseline_unlisted(const struct scope *scope, enum metric metric)
{
    int64_t rest = scope->of[metric].high;
    FOR_EACH_NODE (node, scope->functions)
        rest = larger(rest - ((const int64_t *)g_tree_node_value(node))[metric], 0);
    return smaller(rest, scope->of[metric].high / LISTED_DIVISOR);
}

static void drop_small_functions(struct scope *scope)
{
    g_autoptr(GPtrArray) small = g_ptr_array_new();
    FOR_EACH_NODE (node, scope->functions)
        if (!is_listed(scope, g_tree_node_value(node)))
            g_ptr_array_add(small, g_tree_node_key(node));
    for (guint i = 0; i < small->len; i++)
        g_tree_remove(scope->functions, small->pdata[i]);
}

/* Never true of a range that the old one would fail, or call an improvement. */
static bool is_seen_again(struct range seen, struct range old, struct bounds bounds,
                          enum metric metric)
{
    int64_t noise = larger(old.high - old.low, seen.high - seen.low);
    if (metric_rows[metric].least_percent)
        noise = larger(noise, bounds.margin / 2);
    int64_t slack = smaller(bounds.margin, larger(old.high / SAME_DIVISOR, noise));
    bool overlaps = seen.low <= old.high && seen.high >= old.low;
    if (bounds.unsteady)
        return overlaps && seen.high <= bounds.limit;
    return seen.low >= old.low - slack && seen.high <= old.high + slack;
}

/* Returns whether all were kept. */
static bool keep_ranges(struct scope *scope, const struct scope *old,
                        const struct figures *baseline, const struct tolerances *tolerances)
{
    bool all = true;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        struct range recorded = old->of[metric];
        bool is_new = !baseline->has[metric] && scope->of[metric].high > 0;
        if (!is_new && is_seen_again(scope->of[metric], recorded,
                                     bounds_of(tolerances, scope, metric, recorded), metric))
            scope->of[metric] = recorded;
        else
            all = false;
    }
    return all;
}

static bool is_function(GTreeNode *node)
{
    const int64_t *values = g_tree_node_value(node);
    return explains(values, METRIC_PEAK) || explains(values, METRIC_MAPPED_PEAK);
}

static bool has_functions(const struct scope *scope)
{
    FOR_EACH_NODE (node, scope->functions)
        if (is_function(node))
            return true;
    return false;
}

/* False once a function has been renamed, or stacks were taken only one of the two times. */
static bool still_allocate(const struct scope *old, const struct scope *scope)
{
    FOR_EACH_NODE (node, old->functions)
        if (is_function(node) && !g_tree_lookup(scope->functions, g_tree_node_key(node)))
            return false;
    return has_functions(old) || !has_functions(scope);
}

void baseline_stabilize(struct figures *figures, const struct figures *old,
                        const struct tolerances *tolerances)
{
    bool one_program = has_one_program(figures);
    FOR_EACH_SCOPE (scope, figures) {
        const struct scope *before = old ? g_tree_lookup(old->scopes, scope) : NULL;
        if (one_program && scope->kind == SCOPE_PROGRAM)
            g_tree_remove_all(scope->functions);
        if (before && keep_ranges(scope, before, old, tolerances) &&
            still_allocate(before, scope)) {
            g_tree_unref(scope->functions);
            scope->functions = g_tree_ref(before->functions);
        } else {
            drop_small_functions(scope);
        }
    }
}
