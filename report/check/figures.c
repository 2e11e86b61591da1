#include "report/check/figures.h"

const char *const scope_kind_words[SCOPE_KINDS] = {"command", "program", "phase", "task"};

static int by_kind_then_name(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const struct scope *first = a;
    const struct scope *second = b;
    int order = (int)first->kind - (int)second->kind;
    return order ? order : strcmp(first->name, second->name);
}

static int by_text(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

static void free_scope(void *data)
{
    struct scope *scope = data;
    g_tree_unref(scope->functions);
    g_free(scope->name);
    g_free(scope);
}

struct figures *figures_new(void)
{
    struct figures *figures = g_new0(struct figures, 1);
    figures->scopes = g_tree_new_full(by_kind_then_name, NULL, NULL, free_scope);
    FOR_EACH_METRIC (metric, check)
        figures->has[metric] = metric_rows[metric].in_every_baseline;
    return figures;
}

void figures_free(struct figures *figures)
{
    g_tree_unref(figures->scopes);
    g_free(figures);
}

struct scope *figures_find(const struct figures *figures, enum scope_kind kind, const char *name)
{
    return g_tree_lookup(figures->scopes, &(struct scope){.kind = kind, .name = (char *)name});
}

struct scope *scope_after(const struct figures *figures, const struct scope *scope)
{
    GTreeNode *node =
        scope ? g_tree_upper_bound(figures->scopes, scope) : g_tree_node_first(figures->scopes);
    return node ? g_tree_node_value(node) : NULL;
}

struct scope *figures_scope(struct figures *figures, enum scope_kind kind, const char *name)
{
    struct scope *scope = figures_find(figures, kind, name);
    if (scope)
        return scope;
    scope = g_new(struct scope, 1);
    *scope = (struct scope){.kind = kind,
                            .name = g_strdup(name),
                            .functions = g_tree_new_full(by_text, NULL, g_free, g_free)};
    g_tree_insert(figures->scopes, scope, scope);
    return scope;
}

void scope_add_functions(struct scope *scope, const struct scope *other, bool keep_highest)
{
    FOR_EACH_NODE (node, other->functions) {
        const int64_t *seen = g_tree_node_value(node);
        int64_t *known = scope_function(scope, g_tree_node_key(node));
        for (enum metric metric = 0; metric < METRICS; metric++)
            known[metric] = keep_highest ? larger(known[metric], seen[metric])
                                         : metric_merge(metric, known[metric], seen[metric]);
    }
}

static void widen_scope(struct scope *scope, const struct scope *other)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        scope->of[metric].low = smaller(scope->of[metric].low, other->of[metric].low);
        scope->of[metric].high = larger(scope->of[metric].high, other->of[metric].high);
    }
    scope->threaded |= other->threaded;
    scope_add_functions(scope, other, true);
}

void figures_widen(struct figures *figures, const struct figures *run)
{
    FOR_EACH_SCOPE (scope, run)
        widen_scope(g_tree_lookup(figures->scopes, scope), scope);
}

const struct scope *figures_extra(const struct figures *figures, const struct figures *other)
{
    FOR_EACH_SCOPE (scope, figures)
        if (!g_tree_lookup(other->scopes, scope))
            return scope;
    return NULL;
}

bool has_one_program(const struct figures *figures)
{
    int programs = 0;
    FOR_EACH_SCOPE (scope, figures)
        programs += scope->kind == SCOPE_PROGRAM;
    return programs == 1;
}

bool scope_has(const struct figures *figures, enum scope_kind kind, enum metric metric)
{
    return figures->has[metric] && (metric < COST_METRICS || kind <= SCOPE_PROGRAM);
}

int64_t *scope_function(struct scope *scope, const char *name)
{
    int64_t *values = g_tree_lookup(scope->functions, name);
    if (!values) {
        values = g_new0(int64_t, METRICS);
        g_tree_insert(scope->functions, g_strdup(name), values);
    }
    return values;
}

bool explains(const int64_t values[METRICS], enum metric metric)
{
    if (metric >= SITE_METRICS)
        return values[metric] > 0;
    for (metric = 0; metric < SITE_METRICS; metric++)
        if (values[metric] > 0)
            return true;
    return false;
}

char *scope_title(const struct scope *scope)
{
    if (scope->kind == SCOPE_COMMAND)
        return g_strdup("the command");
    return g_strdup_printf("%s \"%s\"", scope_kind_words[scope->kind], scope->name);
}
