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

/* Whether the side's figure rests on samples. It may without a row that says so: where the other
 * side has the blocks of a deep stack, this one may have counted them under another. */
static bool is_estimate(const struct sampled_side *side, const struct sampled_side *other,
                        enum metric metric)
{
    int64_t exact_frames = side->blame->exact_frames;
    return side->blame->only_sampled || side->figures->estimated[metric] ||
           (exact_frames && other->figures->depth > exact_frames &&
            (side->figures->depth <= exact_frames || other->figures->estimated[metric]));
}

/* Whether what no sample has divided goes to the first stack that its site had. */
static bool presumes(const struct sampled_side *side)
{
    return side->blame->sampled && !side->blame->only_sampled;
}

static bool is_one_run(const struct blame *old, const struct blame *new)
{
    if (!old->sites.count || !new->sites.count)
        return false;
    const struct process *first = old->sites.rows->process;
    const struct process *second = new->sites.rows->process;
    return first->pid == second->pid && first->start_unix_ns == second->start_unix_ns;
}

/* Whether what is presumed has the same name on both sides. A row that one side lacks may be there
 * under another, unless it is new in a later snapshot: a site keeps its first stack. */
static bool presume_alike(const struct sampled_side *old, const struct sampled_side *new)
{
    return presumes(old) && presumes(new) && has_estimate(new->figures) &&
           (has_estimate(old->figures) || is_one_run(old->blame, new->blame));
}

/* The variance that would make the difference as surprising as it is, were it normal. */
static double effective_variance(const struct sampled_side *less, const struct sampled_side *more,
                                 enum metric metric)
{
    double low = (double)larger(less->figures->value[metric], 0);
    double high = (double)larger(more->figures->value[metric], 1);
    double low_variance = less->figures->variance[metric];
    double high_variance = more->figures->variance[metric];
    /* The lower side's variance counts what it would have had to miss, and the higher side's what
     * it alone may have presumed. */
    if (is_estimate(less, more, metric))
        low_variance +=
            (high - low) * worth_of_a_sample(more->figures, less->blame->sample_bytes, metric);
    if (more->figures->estimated[metric] && presumes(more) &&
        (high_variance == 0 || !presumes(less)))
        high_variance +=
            (high - low) * worth_of_a_sample(more->figures, more->blame->sample_bytes, metric);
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
    if (metric == METRIC_PINNED && !(old->blame->has_pinning && new->blame->has_pinning))
        return (struct change){0};
    struct change change = {.old = old->figures->value[metric],
                            .new = new->figures->value[metric],
                            .old_estimated = old->figures->estimated[metric],
                            .new_estimated = new->figures->estimated[metric]};
    double variance = old->figures->variance[metric] + new->figures->variance[metric];
    /* Then a site's exact total has changed, whatever its deeper frames are. */
    if (variance == 0 && presume_alike(old, new))
        return change;
    change.old_estimated = is_estimate(old, new, metric);
    change.new_estimated = is_estimate(new, old, metric);
    double effective = change.new > change.old ? effective_variance(old, new, metric)
                                               : effective_variance(new, old, metric);
    double bar = pow(NOISE_ERRORS, 2) + 2 * log(fmax((double)compared / (double)FEW_SITES, 1));
    change.error = error_of_variance(variance);
    change.noise = error_of_variance(fmax(bar * effective, pow(least_errors, 2) * variance));
    return change;
}
