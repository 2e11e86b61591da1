/* A site often has only a handful of samples, or none, where an error bar misleads both ways. So
 * each estimate is taken as a Poisson count times the worth of one sample, and a likelihood-ratio
 * test asks whether one true value could have given both.
 */
#include "report/analysis/change.h"

#include <math.h>

enum { NOISE_ERRORS = 4, FEW_SITES = 100 };

/* However sure a change is, one or two samples say next to nothing of its size. */
static const double least_errors = 1.5;

/* The worth of a sample on an exact side: as good as 0, but it can be divided by. */
static const double finest_worth = 1e-3;

/* What a sample of the site's average block adds to the variance, for each unit of its value. */
static double worth_of_a_sample(const struct site_figures *site, int64_t sample_bytes,
                                enum metric metric)
{
    if (sample_bytes == 0 || metric == METRIC_LOST)
        return 0;
    double block_bytes = (double)larger(site->value[METRIC_ALLOCATED], 1) /
                         (double)larger(site->value[METRIC_ALLOCATIONS], 1);
    double odds_of_a_miss = 1 / expm1(block_bytes / (double)sample_bytes);
    return odds_of_a_miss * (metric_rows[metric].unit == UNIT_BYTES ? block_bytes : 1);
}

static double deviance(double value, double expected, double worth)
{
    double excess = value - expected;
    return 2 * ((value > 0 ? value * log1p(excess / expected) : 0) - excess) / worth;
}

/* The variance that would make the difference as surprising as it is, were it normal. */
static double effective_variance(const struct sampled_side *less, const struct sampled_side *more,
                                 enum metric metric)
{
    double low = (double)larger(less->figures->value[metric], 0);
    double high = (double)larger(more->figures->value[metric], 1);
    /* The lower side's variance counts what it would have had to miss. */
    double low_variance =
        less->figures->variance[metric] +
        (high - low) * worth_of_a_sample(more->figures, less->sample_bytes, metric);
    double high_variance = more->figures->variance[metric];
    if (low_variance + high_variance == 0 || high == low)
        return low_variance + high_variance;

    double low_worth = fmax(low_variance / high, finest_worth);
    double high_worth = fmax(high_variance / high, finest_worth);
    double common = (low * high_worth + high * low_worth) / (low_worth + high_worth);
    double errors_squared = deviance(low, common, low_worth) + deviance(high, common, high_worth);
    return pow(high - low, 2) / errors_squared;
}

struct change sampled_change(const struct sampled_side *old, const struct sampled_side *new,
                             enum metric metric, size_t compared)
{
    struct change change = {.old = old->figures->value[metric], .new = new->figures->value[metric]};
    double variance = old->figures->variance[metric] + new->figures->variance[metric];
    double effective = change.new > change.old ? effective_variance(old, new, metric)
                                               : effective_variance(new, old, metric);
    double bar = pow(NOISE_ERRORS, 2) + 2 * log(fmax((double)compared / (double)FEW_SITES, 1));
    change.error = error_of_variance(variance);
    change.noise = error_of_variance(fmax(bar * effective, pow(least_errors, 2) * variance));
    return change;
}
