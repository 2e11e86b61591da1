#include "report/check/metric.h"

#include "report/suggest.h"
#include "stats/settings/quantity.h"

bool metric_parse(const char *text, enum metric *metric, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), "- ", '_');
    g_autoptr(GString) known = g_string_new(NULL);
    struct suggestion suggestion = {.typed = name};
    FOR_EACH_METRIC (gated, check) {
        const struct metric_row *row = &metric_rows[gated];
        *metric = gated;
        if (g_str_equal(name, row->word) || g_str_equal(name, row->key))
            return true;
        suggestion_consider(&suggestion, row->word);
        suggestion_consider(&suggestion, row->key);
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", row->word);
    }
    if (suggestion.best)
        return fail(error, "'%s' is not a metric; did you mean '%s'?", text, suggestion.best);
    return fail(error, "'%s' is not one of the metrics %s", text, known->str);
}

bool amount_parse(enum metric metric, const char *text, int64_t *amount, GError **error)
{
    const char *problem =
        (metric_rows[metric].unit == UNIT_COUNT ? count_parse : size_parse)(text, amount);
    return !problem || fail(error, "'%s' %s", text, problem);
}
