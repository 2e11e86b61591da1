#include "report/analysis/site_figures.h"

#include "stats/text/schema.h"

#include <math.h>

const struct metric_words site_metric_words[SITE_METRICS] = {
    [SITE_PEAK] = {"at_peak_bytes", "At peak", "bytes held at the peak", true},
    [SITE_LIVE] = {"live_bytes", "Live", "live bytes", true},
    [SITE_ALLOCATIONS] = {"allocations", "Allocations", "allocations", false},
    [SITE_BYTES] = {"allocated_bytes", "Allocated", "bytes allocated", true},
    [SITE_TEMPORARIES] = {"temporaries", "Temporary", "temporary allocations", false},
    [SITE_LOST] = {"lost_bytes", "Lost", "lost bytes", true},
};

static double squared(int64_t error)
{
    return (double)error * (double)error;
}

struct site_figures site_figures_of(const struct site_row *row)
{
    /* Temporaries are counted from a share of the same samples as the allocations. */
    double temporary_share =
        (double)larger(row->temporaries, 0) / (double)larger(row->cost.allocations, 1);
    return (struct site_figures){
        .value = {[SITE_PEAK] = row->cost.at_peak_bytes,
                  [SITE_LIVE] = row->cost.live_bytes,
                  [SITE_ALLOCATIONS] = row->cost.allocations,
                  [SITE_BYTES] = row->cost.allocated_bytes,
                  [SITE_TEMPORARIES] = row->temporaries,
                  [SITE_LOST] = row->lost_bytes},
        .variance = {[SITE_PEAK] = squared(row->at_peak_bytes_error),
                     [SITE_LIVE] = squared(row->live_bytes_error),
                     [SITE_ALLOCATIONS] = squared(row->allocations_error),
                     [SITE_BYTES] = squared(row->allocated_bytes_error),
                     [SITE_TEMPORARIES] = squared(row->allocations_error) * temporary_share},
        .live_blocks = row->cost.live_blocks,
        .lost_blocks = row->lost_blocks,
        .short_lived_bytes = row->short_lived_bytes,
    };
}

void site_figures_add(struct site_figures *sum, const struct site_figures *part)
{
    for (int metric = 0; metric < SITE_METRICS; metric++) {
        sum->value[metric] += part->value[metric];
        sum->variance[metric] += part->variance[metric];
    }
    sum->live_blocks += part->live_blocks;
    sum->lost_blocks += part->lost_blocks;
    sum->short_lived_bytes += part->short_lived_bytes;
}

int64_t error_of_variance(double variance)
{
    return llround(fmin(sqrt(variance), (double)MAX_AMOUNT));
}

struct figure as_metric(enum site_metric metric, int64_t value)
{
    return site_metric_words[metric].in_bytes ? as_bytes(value) : as_short_count(value);
}
