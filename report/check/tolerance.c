#include "report/check/tolerance.h"

#include "report/check/lines.h"

enum { MOST_PERCENT = 1000 };

/* Far above any measured figure, and safe to add to one. */
#define MOST_ALLOWED 1e18

static struct tolerance in_percent(enum metric metric, double percent)
{
    return (struct tolerance){percent, percent > 0 ? metric_rows[metric].floor : 0,
                              .floor_per_process = metric_rows[metric].merge == MERGE_SUM};
}

struct tolerances tolerances_default(void)
{
    struct tolerances tolerances;
    for (enum metric metric = 0; metric < METRICS; metric++)
        tolerances.of[metric] = in_percent(metric, MAX(metric_rows[metric].least_percent, 1));
    return tolerances;
}

static bool set_one(struct tolerance *tolerance, enum metric metric, const char *text,
                    GError **error)
{
    if (g_str_equal(text, "off")) {
        tolerance->is_off = true;
        return true;
    }
    if (!strchr(text, '%')) {
        *tolerance = (struct tolerance){0};
        return amount_parse(metric, text, &tolerance->floor, error);
    }
    double percent = g_ascii_strtod(text, NULL);
    if (!g_regex_match_simple("^ *[0-9]*\\.?[0-9]+ *% *$", text, G_REGEX_RAW, 0) ||
        percent > (double)MOST_PERCENT)
        return fail(error, "'%s' is not a percentage from 0%% to %d%%, such as 2.5%%", text,
                    MOST_PERCENT);
    *tolerance = in_percent(metric, percent);
    return true;
}

bool tolerances_set(struct tolerances *tolerances, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    enum metric metric;
    if (g_strv_length(parts) == 2)
        return metric_parse(g_strstrip(parts[0]), &metric, error) &&
               set_one(&tolerances->of[metric], metric, parts[1], error);
    if (!strchr(text, '%') && !g_str_equal(text, "0"))
        return fail(error, "'%s' needs a %% sign, or a metric as in peak=64k", text);
    for (metric = 0; metric < METRICS; metric++) {
        struct tolerance tolerance = {0};
        if (!set_one(&tolerance, metric, text, error))
            return false;
        /* What suits exact figures would make a noisy one fail by chance. */
        if (tolerance.percent >= metric_rows[metric].least_percent)
            tolerances->of[metric] = tolerance;
    }
    return true;
}

struct bounds bounds_of(const struct tolerances *tolerances, const struct scope *scope,
                        enum metric metric, struct range recorded)
{
    const struct tolerance *tolerance = &tolerances->of[metric];
    double share = (double)recorded.high * tolerance->percent / 100;
    double floor =
        (double)tolerance->floor * (double)(tolerance->floor_per_process ? scope->processes : 1);
    int64_t allowed = (int64_t)MIN(MAX(share, floor), MOST_ALLOWED);
    int64_t spread = recorded.high - recorded.low;
    /* A few runs do not show the whole range, and a busier machine shifts it. */
    int64_t margin = larger(allowed, spread / 2);
    return (struct bounds){margin, recorded.high + margin, .unsteady = spread > allowed / 2};
}
