#include "report/check/findings.h"

#include "report/check/budget.h"

bool finding_fails(const struct finding *finding)
{
    return finding->outcome >= OUTCOME_GREW;
}

bool finding_has_figures(const struct finding *finding)
{
    return finding->outcome < OUTCOME_APPEARED;
}

int findings_from(const GArray *findings, enum outcome least)
{
    int count = 0;
    FOR_EACH_FINDING (finding, findings)
        count += finding->outcome >= least;
    return count;
}

/* As a share of the limit, or for an improvement of what was recorded. */
static double distance_of(const struct finding *finding)
{
    if (finding->outcome == OUTCOME_PASSED || !finding_has_figures(finding))
        return 0;
    int64_t mark = finding->outcome == OUTCOME_IMPROVED ? finding->recorded.low : finding->limit;
    return (double)ABS(finding->value - mark) / (double)larger(mark, 1);
}

static int worst_first(const void *a, const void *b)
{
    const struct finding *first = *(const struct finding *const *)a;
    const struct finding *second = *(const struct finding *const *)b;
    int order = descending(MIN(first->outcome, OUTCOME_GREW), MIN(second->outcome, OUTCOME_GREW));
    return order ? order
                 : (distance_of(first) < distance_of(second)) -
                       (distance_of(first) > distance_of(second));
}

GPtrArray *findings_worst_first(const GArray *findings)
{
    GPtrArray *order = g_ptr_array_new();
    FOR_EACH_FINDING (finding, findings)
        g_ptr_array_add(order, finding);
    g_ptr_array_sort(order, worst_first);
    return order;
}

static struct finding against_range(const struct scope *scope, enum metric metric,
                                    struct range recorded, const struct tolerances *tolerances,
                                    bool is_final)
{
    struct bounds bounds = bounds_of(tolerances, scope, metric, recorded);
    struct finding finding = {scope,
                              OUTCOME_PASSED,
                              metric,
                              scope->of[metric].low,
                              bounds.limit,
                              .from_baseline = true,
                              .recorded = recorded,
                              .unsteady = bounds.unsteady};
    /* Threads that happened not to overlap while it was recorded make a peak look steady. */
    bool is_peak = metric == METRIC_PEAK || metric == METRIC_MAPPED_PEAK;
    bool noisy =
        bounds.unsteady || metric_rows[metric].least_percent || (scope->threaded && is_peak);
    if (finding.value > bounds.limit)
        finding.outcome = noisy && !is_final ? OUTCOME_UNCONFIRMED : OUTCOME_GREW;
    else if (scope->of[metric].high < recorded.low - bounds.margin)
        finding.outcome = OUTCOME_IMPROVED;
    return finding;
}

static void add_missing(GArray *findings, const struct figures *having,
                        const struct figures *lacking, enum outcome outcome)
{
    FOR_EACH_SCOPE (scope, having) {
        struct finding finding = {scope, outcome, .from_baseline = true};
        if (!g_tree_lookup(lacking->scopes, finding.scope))
            g_array_append_val(findings, finding);
    }
}

static void add_baseline(GArray *findings, const struct figures *figures,
                         const struct criteria *criteria, bool is_final)
{
    const struct figures *baseline = criteria->baseline;
    bool repeats_command = has_one_program(figures) && has_one_program(baseline);
    FOR_EACH_SCOPE (scope, figures) {
        const struct scope *old = g_tree_lookup(baseline->scopes, scope);
        if (!old || (repeats_command && scope->kind == SCOPE_PROGRAM))
            continue;
        /* When a peak has grown, more RSS needs no further runs to be believed. */
        bool peak_grew = false;
        FOR_EACH_METRIC (metric, check) {
            if (!scope_has(baseline, old->kind, metric) || criteria->tolerances.of[metric].is_off)
                continue;
            struct finding finding =
                against_range(scope, metric, old->of[metric], &criteria->tolerances,
                              is_final || (metric == METRIC_OWN_RSS && peak_grew));
            peak_grew |= metric_rows[metric].merge == MERGE_HIGHEST && finding_fails(&finding);
            g_array_append_val(findings, finding);
        }
    }
    add_missing(findings, figures, baseline, OUTCOME_APPEARED);
    add_missing(findings, baseline, figures, OUTCOME_VANISHED);
}

static void add_limit(GArray *findings, const struct scope *scope, const struct budget_line *line)
{
    int64_t value = scope->of[line->metric].high;
    struct finding finding = {
        scope,        value > line->limit ? OUTCOME_OVER_BUDGET : OUTCOME_PASSED,
        line->metric, value,
        line->limit,  .budget_line = line->line};
    g_array_append_val(findings, finding);
}

static bool add_budget(GArray *findings, const struct figures *figures, const GArray *budget,
                       GError **error)
{
    FOR_EACH_ITEM (const struct budget_line, line, budget) {
        const struct scope *scope = budget_scope(line, figures, error);
        if (!scope)
            return false;
        add_limit(findings, scope, line);
    }
    return true;
}

/* A program that the budget does not name may lose nothing, unless the whole command has
 * a limit. */
static void forbid_leaks(GArray *findings, const struct figures *figures)
{
    g_autoptr(GHashTable) limited = g_hash_table_new(NULL, NULL);
    FOR_EACH_FINDING (finding, findings)
        if (finding->metric == METRIC_LOST)
            g_hash_table_add(limited, (void *)finding->scope);
    if (g_hash_table_contains(limited, figures_find(figures, SCOPE_COMMAND, "")))
        return;
    FOR_EACH_SCOPE (scope, figures)
        if (scope->kind == SCOPE_PROGRAM && !g_hash_table_contains(limited, scope))
            add_limit(findings, scope, &(struct budget_line){.metric = METRIC_LOST});
}

static int narrowest_first(const void *a, const void *b)
{
    const struct scope *first = ((const struct finding *)a)->scope;
    const struct scope *second = ((const struct finding *)b)->scope;
    int order = (int)second->kind - (int)first->kind;
    return order ? order : strcmp(first->name, second->name);
}

static void clear_finding(void *data)
{
    g_clear_pointer(&((struct finding *)data)->culprits, g_array_unref);
}

GArray *findings_new(const struct figures *figures, const struct criteria *criteria, bool is_final,
                     GError **error)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings, clear_finding);
    if (criteria->baseline)
        add_baseline(findings, figures, criteria, is_final);
    if (criteria->budget && !add_budget(findings, figures, criteria->budget, error))
        return NULL;
    bool is_lost_off = criteria->baseline && criteria->tolerances.of[METRIC_LOST].is_off;
    if (figures->has[METRIC_LOST] && !is_lost_off)
        forbid_leaks(findings, figures);
    g_array_sort(findings, narrowest_first);
    return g_steal_pointer(&findings);
}
