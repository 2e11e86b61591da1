#include "report/analysis/site_figures.h"

#include "stats/text/schema.h"

#include <math.h>

struct site_figures site_figures_of(const struct site_row *row)
{
    struct site_figures figures = {.live_blocks = row->cost.live_blocks,
                                   .lost_blocks = row->lost_blocks,
                                   .short_lived_bytes = row->short_lived_bytes,
                                   .resident_bytes = row->resident_bytes,
                                   .growth_bytes_per_hour = row->growth_bytes_per_hour};
    for (enum metric metric = 0; metric < SITE_METRICS; metric++)
        figures.value[metric] = figure_at(row, metric_rows[metric].site.offset);
    figures.value[METRIC_LOST] = lost_weight(row);
    return figures;
}

void site_figures_add(struct site_figures *sum, const struct site_figures *part)
{
    for (int metric = 0; metric < SITE_METRICS; metric++) {
        sum->value[metric] += part->value[metric];
        sum->variance[metric] += part->variance[metric];
        sum->estimated[metric] |= part->estimated[metric];
    }
    sum->depth = larger(sum->depth, part->depth);
    sum->live_blocks += part->live_blocks;
    sum->lost_blocks += part->lost_blocks;
    sum->short_lived_bytes += part->short_lived_bytes;
    sum->resident_bytes += part->resident_bytes;
    sum->growth_bytes_per_hour += part->growth_bytes_per_hour;
}

bool has_estimate(const struct site_figures *figures)
{
    for (int metric = 0; metric < SITE_METRICS; metric++)
        if (figures->estimated[metric])
            return true;
    return false;
}

int64_t error_of_variance(double variance)
{
    return llround(fmin(sqrt(variance), (double)MAX_AMOUNT));
}
