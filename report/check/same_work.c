#include "report/check/same_work.h"

enum {
    PLAIN_FACTOR = 2,
    /* A pattern counts if it spans a twentieth of the work, over enough runs to be no accident. */
    PATTERN_DIVISOR = 20,
    RUNS_FOR_ODD_FIRST = 5,
    ODD_FIRST_SPREADS = 20,
    RUNS_FOR_TREND = 12,
};

bool has_same_scopes(const struct figures *earlier, const struct figures *run, int number,
                     GError **error)
{
    const struct scope *gone = figures_extra(earlier, run);
    const struct scope *odd = gone ? gone : figures_extra(run, earlier);
    if (!odd)
        return true;
    g_autofree char *title = scope_title(odd);
    return fail(error, "%s was in run %d but not in run %d", title, gone ? 1 : number,
                gone ? number : 1);
}

static struct range range_of(const struct work *runs, int count, enum metric metric)
{
    struct range range = {runs[0].of[metric], runs[0].of[metric]};
    for (int i = 1; i < count; i++)
        range = (struct range){smaller(range.low, runs[i].of[metric]),
                               larger(range.high, runs[i].of[metric])};
    return range;
}

static bool keeps_rising(const struct work *runs, int count, enum metric metric)
{
    for (int i = 1; i < count; i++)
        if (runs[i].of[metric] <= runs[i - 1].of[metric])
            return false;
    return count >= RUNS_FOR_TREND;
}

static bool differs_plainly(const struct work *runs, int count, enum metric metric)
{
    struct range all = range_of(runs, count, metric);
    int64_t spread = all.high - all.low;
    if (spread <= larger(metric_rows[metric].floor, all.high / PATTERN_DIVISOR))
        return false;
    struct range rest = range_of(runs + 1, count - 1, metric);
    bool odd_first =
        count >= RUNS_FOR_ODD_FIRST && spread / ODD_FIRST_SPREADS > rest.high - rest.low;
    return all.high / PLAIN_FACTOR >= all.low || odd_first || keeps_rising(runs, count, metric);
}

bool is_same_work(const struct work *runs, int count, GError **error)
{
    static const enum metric counted[] = {METRIC_ALLOCATIONS, METRIC_ALLOCATED};
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        enum metric metric = counted[i];
        if (differs_plainly(runs, count, metric))
            return fail(error, "%s went from %s in run 1 to %s in run %d",
                        metric_rows[metric].phrase, as_metric(metric, runs[0].of[metric]).text,
                        as_metric(metric, runs[count - 1].of[metric]).text, count);
    }
    return true;
}
