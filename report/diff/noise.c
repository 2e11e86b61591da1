/* A site often has only a handful of samples, or none, where an error bar misleads both ways. So
 * each estimate is taken as a Poisson count times the worth of one sample, and a likelihood-ratio
 * test asks whether one true value could have given both.
 */
#include "report/diff/noise.h"

#include <math.h>

/* The worth of a sample on an exact side: as good as 0, but it can be divided by. */
static const double finest_worth = 1e-3;

/* What a sample of the site's average block adds to the variance, for each unit of its value. */
static double worth_of_a_sample(const struct site_figures *site, int64_t sample_bytes,
                                enum site_metric metric)
{
    if (sample_bytes == 0 || metric == SITE_LOST)
        return 0;
    double block_bytes = (double)larger(site->value[SITE_BYTES], 1) /
                         (double)larger(site->value[SITE_ALLOCATIONS], 1);
    double odds_of_a_miss = 1 / expm1(block_bytes / (double)sample_bytes);
    return odds_of_a_miss * (site_metric_words[metric].in_bytes ? block_bytes : 1);
}

static double deviance(double value, double expected, double worth)
{
    double excess = value - expected;
    return 2 * ((value > 0 ? value * log1p(excess / expected) : 0) - excess) / worth;
}

static int64_t noise_between(const struct sampled_side *less, const struct sampled_side *more,
                             enum site_metric metric)
{
    double low = (double)larger(less->figures->value[metric], 0);
    double high = (double)larger(more->figures->value[metric], 1);
    /* The lower side's variance counts what it would have had to miss. */
    double low_variance =
        less->figures->variance[metric] +
        (high - low) * worth_of_a_sample(more->figures, less->sample_bytes, metric);
    double high_variance = more->figures->variance[metric];
    if (low_variance + high_variance == 0 || high == low)
        return error_of_variance(NOISE_ERRORS * NOISE_ERRORS * (low_variance + high_variance));

    double low_worth = fmax(low_variance / high, finest_worth);
    double high_worth = fmax(high_variance / high, finest_worth);
    double common = (low * high_worth + high * low_worth) / (low_worth + high_worth);
    double errors_squared = deviance(low, common, low_worth) + deviance(high, common, high_worth);
    return error_of_variance(pow(NOISE_ERRORS * (high - low), 2) / errors_squared);
}

struct change sampled_change(const struct sampled_side *old, const struct sampled_side *new,
                             enum site_metric metric)
{
    struct change change = {
        .old = old->figures->value[metric],
        .new = new->figures->value[metric],
        .error = error_of_variance(old->figures->variance[metric] + new->figures->variance[metric]),
    };
    change.noise =
        change.new > change.old ? noise_between(old, new, metric) : noise_between(new, old, metric);
    return change;
}
