#include "stats/sites/sampler.h"

__extension__ typedef unsigned __int128 wide;

/* Fractions are multiples of 1 / ONE. */
enum { FRACTION_BITS = 56 };
#define ONE (UINT64_C(1) << FRACTION_BITS)
#define LN_2 UINT64_C(0xb17217f7d1cf7a)

enum {
    SHORTEST_MEAN_BYTES = 16 * KIB,
    BUSY_MEAN_BYTES = 64 * KIB,
    LONGEST_MEAN_BYTES = 512 * KIB,
    SAMPLES_AT_PEAK = 64,
    FEWEST_SAMPLES_AT_PEAK = 16,
    SAMPLES_BEFORE_SLOWING = 2048,
    /* A block this many means long is missed once in 10^13 times. */
    CERTAIN_MEANS = 30,
};

static uint64_t times(uint64_t a, uint64_t fraction)
{
    return (uint64_t)((wide)a * fraction >> FRACTION_BITS);
}

/* A uniform fraction below ONE, from the SplitMix64 generator. */
static uint64_t uniform(struct sampler *sampler)
{
    uint64_t bits = sampler->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ bits >> 31) >> (64 - FRACTION_BITS);
}

/* -ln(x), for x in (0, ONE]. Squaring doubles a logarithm, which brings up its next bit. */
static uint64_t negative_log(uint64_t x)
{
    int halvings = __builtin_clzl(x) - __builtin_clzl(ONE);
    uint64_t log2 = (uint64_t)halvings * ONE;
    x <<= halvings;
    for (uint64_t bit = ONE / 2; bit >= ONE >> 32; bit /= 2) {
        x = times(x, x);
        uint64_t carry = x / (2 * ONE);
        x >>= carry;
        log2 -= carry * bit;
    }
    return times(log2, LN_2);
}

/* e^-x, as the series for a 64th of x, squared six times. */
static uint64_t negative_exp(uint64_t x)
{
    uint64_t sum = ONE;
    for (uint64_t n = 1, term = x / 64; term; n++, term = times(term, x / 64) / n)
        sum += n % 2 ? -term : term;
    for (int i = 0; i < 6; i++)
        sum = times(sum, sum);
    return sum;
}

void sampler_seed(struct sampler *sampler, uint64_t seed)
{
    *sampler = (struct sampler){.random = seed};
    sampler->random = uniform(sampler);
}

int64_t sampler_adapted_mean(const struct sampler *sampler, int64_t peak_bytes)
{
    int64_t wanted =
        larger(peak_bytes / SAMPLES_AT_PEAK, sampler->passed_bytes / SAMPLES_BEFORE_SLOWING);
    int64_t most = larger(peak_bytes / FEWEST_SAMPLES_AT_PEAK, BUSY_MEAN_BYTES);
    return larger(SHORTEST_MEAN_BYTES, smaller(wanted, smaller(most, LONGEST_MEAN_BYTES)));
}

int64_t sampler_draw(struct sampler *sampler, int64_t mean_bytes)
{
    int64_t distance = (int64_t)times((uint64_t)mean_bytes, negative_log(uniform(sampler) + 1)) + 1;
    sampler->mean_bytes = mean_bytes;
    sampler->passed_bytes += distance;
    return distance;
}

struct amount sampler_weigh(struct sampler *sampler, int64_t block_bytes)
{
    int64_t span = sampler_span(block_bytes);
    if (span / CERTAIN_MEANS >= sampler->mean_bytes)
        return (struct amount){.blocks = 1, .bytes = block_bytes};
    uint64_t means = (uint64_t)((wide)span * ONE / (wide)sampler->mean_bytes);
    uint64_t chance = ONE - negative_exp(means);
    /* Rounding up or down at random keeps whole numbers unbiased. */
    uint64_t rounding = times(chance, uniform(sampler));
    return (struct amount){.blocks = (int64_t)((ONE + rounding) / chance),
                           .bytes = (int64_t)(((wide)block_bytes * ONE + rounding) / chance)};
}
