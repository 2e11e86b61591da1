#include "report/check/culprits.h"

#include "report/analysis/ranking.h"
#include "report/check/baseline.h"
#include "report/check/measure.h"
#include "stats/blame/runtimes.h"

/* A function is named if it accounts for a twentieth of what needs explaining. */
enum { MOST_CULPRITS = 3, MOST_EXPLAINED = 50, SHARE_DIVISOR = 20, TRACE_DEPTH = 2 };

struct search {
    const struct figures *run; /* with its functions */
    const struct figures *baseline;
    GArray *sites; /* struct named_site */
};

struct named_site {
    struct site *site;
    char *function;
};

static char *describe_caller(const struct frame *frame)
{
    g_autofree char *place = frame_place(frame);
    g_autofree char *text =
        *place ? g_strdup_printf("%s (%s)", frame->name, place) : g_strdup(frame->name);
    return printable(text);
}

/* A baseline has no lines. So a line or a caller is to blame only if, even had it held all that
 * the function did, it would have gained half of what is to be explained. */
static bool is_to_blame(const struct trace_step *step, int64_t whole, const struct culprit *culprit)
{
    return step->value >= whole || 2 * (step->value - culprit->old) >= culprit->amount;
}

/* "parse.c:12 or parse.c:20"; or only the file, if that would take many. */
static char *possible_places(const GPtrArray *sites, enum metric metric, const struct frame *first)
{
    enum { MOST_PLACES = 3 };
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_POINTER (const struct site, site, sites) {
        g_autofree char *place = frame_place(site->stack->frame);
        if (places->len <= MOST_PLACES && site_figures_of(site->row).value[metric] > 0)
            note_add(places, "%s", place);
    }
    struct frame file = *first;
    file.line = 0;
    if (places->len > MOST_PLACES)
        return frame_place(&file);
    g_ptr_array_add(places, NULL);
    return g_strjoinv(" or ", (char **)places->pdata);
}

static void locate(const struct search *search, const struct scope *scope, struct culprit *culprit)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    bool is_mapped = culprit->metric >= SITE_METRICS;
    FOR_EACH_ITEM (const struct named_site, named, search->sites)
        if (named->site->is_mapped == is_mapped &&
            g_str_equal(named->function, culprit->function) && site_is_in(named->site, scope))
            g_ptr_array_add(sites, named->site);
    culprit->function = g_strdup(culprit->function);
    /* A kind of memory, or a runtime's pool. */
    if (sites->len == 0 || (is_mapped && runtime_pool_of(sites->pdata[0]))) {
        culprit->place = g_strdup("");
        culprit->file = g_strdup("");
        culprit->caller = g_strdup("");
        return;
    }
    enum metric metric = is_mapped ? METRIC_PEAK : culprit->metric;
    int64_t whole = 0;
    FOR_EACH_POINTER (const struct site, site, sites)
        whole += site_figures_of(site->row).value[metric];
    g_autoptr(GArray) trace = site_group_trace(&(struct site_group){.sites = sites}, metric,
                                               &(struct site_options){.depth = TRACE_DEPTH});
    const struct trace_step *steps = (struct trace_step *)trace->data;
    const struct frame *frame = steps[0].frame;
    bool is_named = *frame->function;
    bool has_line = !culprit->grew || is_to_blame(&steps[0], whole, culprit);
    bool has_caller = is_named && trace->len > 1 && *steps[1].frame->function &&
                      is_to_blame(&steps[1], whole, culprit);
    g_autofree char *place = !is_named  ? g_strdup(frame->module)
                             : has_line ? frame_place(frame)
                                        : possible_places(sites, metric, frame);
    culprit->place = printable(*culprit->function == '(' && !is_named ? "" : place);
    culprit->file = g_strdup(frame->file);
    culprit->line = has_line ? frame->line : 0;
    culprit->caller = has_caller ? describe_caller(steps[1].frame) : g_strdup("");
    culprit->has_other_callers = has_caller && steps[1].value < steps[0].value;
}

static void clear_culprit(void *data)
{
    struct culprit *culprit = data;
    g_free(culprit->function);
    g_free(culprit->place);
    g_free(culprit->file);
    g_free(culprit->caller);
}

/* Those that grew by more than `least` or, if `old` is NULL, that have more. NULL if none. */
static GArray *rank(const struct search *search, const struct scope *scope, const struct scope *old,
                    enum metric metric, int64_t least)
{
    g_autoptr(GArray) culprits = g_array_new(FALSE, FALSE, sizeof(struct culprit));
    int64_t unlisted = old ? baseline_unlisted(old, metric) : 0;
    FOR_EACH_NODE (node, scope->functions) {
        const int64_t *now = g_tree_node_value(node);
        const int64_t *before = old ? g_tree_lookup(old->functions, g_tree_node_key(node)) : NULL;
        struct culprit culprit = {g_tree_node_key(node),
                                  metric,
                                  now[metric],
                                  .grew = old != NULL,
                                  .old = before ? before[metric] : unlisted,
                                  .old_is_at_most = !before && unlisted > 0};
        culprit.amount = culprit.value - culprit.old;
        if (culprit.amount > least)
            g_array_append_val(culprits, culprit);
    }
    SORT_ITEMS(culprits, struct culprit, amount, LARGEST_FIRST);
    g_array_set_size(culprits, MIN(culprits->len, MOST_CULPRITS));
    for (guint i = 0; i < culprits->len; i++)
        locate(search, scope, &g_array_index(culprits, struct culprit, i));
    g_array_set_clear_func(culprits, clear_culprit);
    return culprits->len ? g_steal_pointer(&culprits) : NULL;
}

static bool has_parts(const struct scope *scope, enum metric metric)
{
    FOR_EACH_NODE (node, scope->functions)
        if (explains(g_tree_node_value(node), metric))
            return true;
    return false;
}

static GArray *grown(const struct search *search, const struct scope *scope, enum metric metric,
                     int64_t growth)
{
    const struct scope *old = g_tree_lookup(search->baseline->scopes, scope);
    bool comparable = old && (metric < SITE_METRICS || search->baseline->has[metric]) &&
                      (has_parts(old, metric) || old->of[metric].high == 0);
    GArray *culprits = comparable ? rank(search, scope, old, metric, growth / SHARE_DIVISOR) : NULL;
    /* Memory that went unnamed in the baseline may have its name now, and is not all new. */
    if (metric == METRIC_OWN_RSS) {
        FOR_EACH_ITEM (struct culprit, culprit, culprits) {
            culprit->amount =
                smaller(culprit->amount, scope->of[metric].high - old->of[metric].low);
            culprit->old = culprit->value - culprit->amount;
            culprit->old_is_at_most = false;
        }
    }
    return culprits;
}

static GArray *explain(const struct search *search, const struct finding *finding)
{
    const struct scope *scope = g_tree_lookup(search->run->scopes, finding->scope);
    if (!scope)
        return NULL;
    bool is_rise = finding->metric == METRIC_PEAK && scope->kind >= SCOPE_PHASE;
    enum metric metric =
        is_rise || !finding_has_figures(finding) ? METRIC_ALLOCATED : finding->metric;
    GArray *culprits = NULL;
    if (search->baseline && finding_has_figures(finding)) {
        int64_t growth =
            finding->value - (finding->from_baseline ? finding->recorded.high : finding->limit);
        culprits = grown(search, scope, metric, growth);
        /* A task has no sites of its own, and a phase also rises by those of phases inside it. */
        if (!culprits)
            culprits = grown(search, figures_find(search->run, SCOPE_COMMAND, ""), metric, growth);
    }
    return culprits ? culprits
                    : rank(search, scope, NULL, metric, scope->of[metric].high / SHARE_DIVISOR);
}

static void clear_named_site(void *data)
{
    g_free(((struct named_site *)data)->function);
}

static void name_sites(GArray *named, const struct blame *blame)
{
    FOR_EACH (site, blame->sites)
        g_array_append_vals(named, &(struct named_site){site, site_function(site)}, 1);
}

static bool is_in_baseline(const char *function, const void *baseline)
{
    g_autofree char *name = printable(function);
    for (const struct scope *scope = NULL;
         (scope = scope_after(baseline, scope)) && scope->kind <= SCOPE_PROGRAM;)
        if (g_tree_lookup(scope->functions, name))
            return true;
    return false;
}

void culprits_find(GArray *findings, const struct profile *profile, const struct blames *blames,
                   const struct figures *baseline)
{
    if (baseline) {
        blame_as_before(blames->heap, is_in_baseline, baseline);
        blame_as_before(blames->mapped, is_in_baseline, baseline);
    }
    g_autoptr(Figures) run = figures_measure(profile, blames, false);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct named_site));
    g_array_set_clear_func(sites, clear_named_site);
    name_sites(sites, blames->heap);
    name_sites(sites, blames->mapped);
    const struct search search = {run, baseline, sites};
    g_autoptr(GPtrArray) worst = findings_worst_first(findings);
    for (guint i = 0; i < MIN(worst->len, MOST_EXPLAINED) && finding_fails(worst->pdata[i]); i++)
        ((struct finding *)worst->pdata[i])->culprits = explain(&search, worst->pdata[i]);
}
