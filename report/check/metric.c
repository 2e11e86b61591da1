#include "report/check/metric.h"

#include "report/suggest.h"
#include "stats/settings/quantity.h"

const struct metric_row metric_rows[METRICS] = {
    [METRIC_PEAK] = {"peak", "peak_bytes", "peak", "at the peak", SITE_PEAK, 8 * KIB},
    [METRIC_ALLOCATIONS] = {"allocations", "allocations", "allocations", "allocations",
                            SITE_ALLOCATIONS, 32},
    [METRIC_ALLOCATED] = {"allocated", "allocated_bytes", "bytes allocated", "allocated",
                          SITE_BYTES, 8 * KIB},
    [METRIC_LIVE] = {"live", "live_bytes", "live at exit", "live at exit", SITE_LIVE, 8 * KIB},
    [METRIC_LOST] = {"lost", "lost_bytes", "lost bytes", "lost", SITE_LOST, 0},
};

bool metric_parse(const char *text, enum metric *metric, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), "- ", '_');
    g_autoptr(GString) known = g_string_new(NULL);
    struct suggestion suggestion = {.typed = name};
    for (*metric = 0; *metric < METRICS; ++*metric) {
        const struct metric_row *row = &metric_rows[*metric];
        if (g_str_equal(name, row->word) || g_str_equal(name, row->key))
            return true;
        suggestion_consider(&suggestion, row->word);
        suggestion_consider(&suggestion, row->key);
        g_string_append_printf(known, "%s%s", *metric ? ", " : "", row->word);
    }
    if (suggestion.best)
        return fail(error, "'%s' is not a metric; did you mean '%s'?", text, suggestion.best);
    return fail(error, "'%s' is not one of the metrics %s", text, known->str);
}

bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error)
{
    const char *problem = (metric == METRIC_ALLOCATIONS ? count_parse : size_parse)(text, amount);
    return !problem || fail(error, "'%s' %s", text, problem);
}

struct figure as_amount(enum metric metric, int64_t amount)
{
    return as_metric(metric_rows[metric].site, amount);
}
