#include "report/analysis/change.h"

#include "stats/sort.h"

#include <glib.h>

int64_t change_amount(const struct change *change)
{
    return change->new - change->old;
}

int64_t significant_size(const struct change *change)
{
    int64_t size = larger(change_amount(change), -change_amount(change));
    return size > change->noise ? size : 0;
}

struct figure as_metric_change(enum metric metric, int64_t amount)
{
    struct figure figure;
    const char *sign = amount < 0 ? "-" : "+";
    g_snprintf(figure.text, sizeof figure.text, "%s%s", amount ? sign : "",
               as_metric(metric, ABS(amount)).text);
    return figure;
}

int by_significant_change(const void *a, const void *b, void *wanted)
{
    const struct change *first = *(struct change *const *)a;
    const struct change *second = *(struct change *const *)b;
    int metric = GPOINTER_TO_INT(wanted);
    int order = descending(significant_size(&first[metric]), significant_size(&second[metric]));
    for (metric = 0; metric < SITE_METRICS && order == 0; metric++)
        order = descending(significant_size(&first[metric]), significant_size(&second[metric]));
    return order;
}

struct figure as_growth(const struct change *change)
{
    struct figure figure = {""};
    if (!significant_size(change) || change->old <= 0)
        return figure;
    double ratio = (double)change->new / (double)change->old;
    if (ratio >= 10)
        g_snprintf(figure.text, sizeof figure.text, "%.0fx", ratio);
    else if (ABS(ratio - 1) < 0.001)
        figure = (struct figure){"<0.1%"};
    else
        g_snprintf(figure.text, sizeof figure.text, "%+.1f%%", 100 * (ratio - 1));
    return figure;
}
