#include "stats/sites/sampler.h"
#include "tests/support/test.h"

#include <math.h>

enum { RUNS = 400, ADAPTS = 0 };

/* A program that allocates these sizes in turn. The first is the site under study. */
static const struct program {
    int64_t sizes[3];
    int64_t rounds;
    int64_t mean_bytes;
} programs[] = {
    {{24, 24, 24}, 20000, 4 * KIB},           /* small */
    {{0, 0, 8}, 20000, 512},                  /* empty */
    {{300 * KIB, 0, 0}, 100, 512 * KIB},      /* about as long as the mean */
    {{2 * MIB, 0, 0}, 1000, 512 * KIB},       /* large */
    {{16, 1 * MIB, 100}, 20000, 4 * KIB},     /* small, in the shadow of large */
    {{2047, 2047, 4095}, 1000, 8 * KIB},      /* in step with the mean */
    {{100, 20 * KIB, 3 * KIB}, 20000, ADAPTS} /* while the mean changes */
};

static int64_t next_distance(struct sampler *sampler, const struct program *program)
{
    return sampler_draw(sampler, program->mean_bytes == ADAPTS
                                     ? sampler_adapted_mean(sampler, sampler->passed_bytes / 100)
                                     : program->mean_bytes);
}

/* What the samples of one run say of the site. */
static struct amount run(const struct program *program, uint64_t seed)
{
    struct sampler sampler;
    struct amount sum = {0};
    sampler_seed(&sampler, seed);
    int64_t distance = next_distance(&sampler, program);
    for (int64_t i = 0; i < 3 * program->rounds; i++) {
        int64_t size = program->sizes[i % 3];
        distance -= sampler_span(size);
        if (distance > 0)
            continue;
        if (i % 3 == 0) {
            struct amount weight = sampler_weigh(&sampler, size);
            sum.blocks += weight.blocks;
            sum.bytes += weight.bytes;
        }
        distance = next_distance(&sampler, program);
    }
    return sum;
}

/* The mean of the runs is the truth, to within its own error. */
static void assert_unbiased(const int64_t runs[RUNS], int64_t truth)
{
    double bias = 0;
    double variance = 0;
    for (int i = 0; i < RUNS; i++) {
        double miss = (double)(runs[i] - truth);
        bias += miss / (double)RUNS;
        variance += miss * miss / (double)RUNS;
    }
    ck_assert_double_le(fabs(bias), 3.5 * sqrt(variance / (double)RUNS));
}

TEST_EACH(estimates_are_unbiased, programs)
{
    const struct program *program = &programs[_i];
    int64_t blocks[RUNS];
    int64_t bytes[RUNS];
    for (int seed = 0; seed < RUNS; seed++) {
        struct amount estimate = run(program, (uint64_t)seed);
        blocks[seed] = estimate.blocks;
        bytes[seed] = estimate.bytes;
    }
    assert_unbiased(blocks, program->rounds);
    assert_unbiased(bytes, program->rounds * program->sizes[0]);
}

TEST(weight_is_the_inverse_of_the_chance)
{
    struct sampler sampler;
    sampler_seed(&sampler, 1);
    sampler_draw(&sampler, 512 * KIB);
    for (int64_t size = 1; size < 64 * MIB; size = 3 * size + 1) {
        double chance = -expm1(-(double)sampler_span(size) / (512 * KIB));
        struct amount weight = sampler_weigh(&sampler, size);
        ck_assert_double_eq_tol((double)weight.blocks, 1 / chance, 1.001);
        ck_assert_double_eq_tol((double)weight.bytes, (double)size / chance, 1.001);
    }
}

TEST(huge_block_stands_for_itself)
{
    struct sampler sampler;
    sampler_seed(&sampler, 1);
    sampler_draw(&sampler, 512 * KIB);
    struct amount weight = sampler_weigh(&sampler, 1024 * GIB);
    ck_assert_int_eq(weight.blocks, 1);
    ck_assert_int_eq(weight.bytes, 1024 * GIB);
}

TEST(mean_follows_the_heap_and_the_traffic)
{
    struct sampler fresh = {0};
    struct sampler busy = {.passed_bytes = 100 * GIB};
    ck_assert_int_eq(sampler_adapted_mean(&fresh, 0), 16 * KIB);
    ck_assert_int_eq(sampler_adapted_mean(&fresh, 2 * MIB), 32 * KIB);
    ck_assert_int_eq(sampler_adapted_mean(&fresh, GIB), 512 * KIB);
    ck_assert_int_eq(sampler_adapted_mean(&busy, 0), 64 * KIB);
    ck_assert_int_eq(sampler_adapted_mean(&busy, 2 * MIB), 128 * KIB);
}
