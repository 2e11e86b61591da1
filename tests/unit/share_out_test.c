#include "stats/read/share_out.h"
#include "stats/sites/sampler.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { STACKS = 3, MEAN_BYTES = 4 * KIB };

static int64_t sum_of_shares(const struct portion portions[STACKS], enum shared_figure figure)
{
    int64_t sum = 0;
    for (size_t i = 0; i < STACKS; i++)
        sum += portions[i].share[figure];
    return sum;
}

/* Of any magnitude that a record may hold, and often 0. */
static int64_t any_figure(GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return g_rand_boolean(random) ? (int64_t)(bits >> g_rand_int_range(random, 8, 64)) : 0;
}

TEST(shares_add_up_to_the_site_whatever_the_samples_say)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    for (int round = 0; round < 5000; round++) {
        int64_t site[SHARED_FIGURES];
        struct portion portions[STACKS];
        for (enum shared_figure figure = 0; figure < SHARED_FIGURES; figure++) {
            site[figure] = any_figure(random);
            for (size_t i = 0; i < STACKS; i++) {
                portions[i].sampled[figure] = any_figure(random);
                portions[i].implied[figure] = any_figure(random);
            }
        }
        share_out(site, portions, STACKS, any_figure(random));
        for (enum shared_figure figure = 0; figure < SHARED_FIGURES; figure++) {
            wrong += sum_of_shares(portions, figure) != site[figure];
            for (const struct portion *at = portions; at < portions + STACKS; at++)
                wrong += at->share[figure] < 0 || at->error[figure] < 0 ||
                         at->error[figure] > site[figure];
        }
    }
    ck_assert_int_eq(wrong, 0);
}

TEST(no_stack_held_more_than_it_allocated)
{
    struct portion portions[] = {
        {.implied =
             {[FREED_BLOCKS] = 1, [FREED_BYTES] = 100, [AT_PEAK_BYTES] = 9, [TEMPORARIES] = 9}},
        {.implied = {[FREED_BLOCKS] = 9, [FREED_BYTES] = 900}}};
    share_out((int64_t[SHARED_FIGURES]){0, 0, 10, 1000, 600, 4}, portions, 2, MEAN_BYTES);
    ck_assert_int_eq(portions[0].share[AT_PEAK_BYTES], 100);
    ck_assert_int_eq(portions[1].share[AT_PEAK_BYTES], 500);
    ck_assert_int_eq(portions[0].share[TEMPORARIES], 1);
    ck_assert_int_eq(portions[1].share[TEMPORARIES], 3);
}

TEST(site_whose_every_block_was_sampled_is_exact)
{
    struct portion portions[] = {{.sampled = {1, 700}, .implied = {5, 9000}},
                                 {.sampled = {2, 50}, .implied = {1, 10}}};
    ck_assert(share_out((int64_t[SHARED_FIGURES]){3, 750}, portions, 2, MEAN_BYTES));
    for (size_t i = 0; i < COUNT_OF(portions); i++) {
        ck_assert_mem_eq(portions[i].share, portions[i].sampled, sizeof portions[i].share);
        ck_assert_int_eq(portions[i].error[LIVE_BYTES], 0);
    }
}

TEST(sampled_block_stays_with_its_stack_and_the_rest_follows_the_weights)
{
    struct portion portions[] = {
        {.implied[LIVE_BYTES] = 1000}, {.implied[LIVE_BYTES] = 3000}, {.sampled[LIVE_BYTES] = MIB}};
    ck_assert(!share_out((int64_t[SHARED_FIGURES]){[LIVE_BYTES] = MIB + 400, [FREED_BYTES] = 7},
                         portions, STACKS, MEAN_BYTES));
    ck_assert_int_eq(portions[0].share[LIVE_BYTES], 100);
    ck_assert_int_eq(portions[1].share[LIVE_BYTES], 300);
    ck_assert_int_eq(portions[2].share[LIVE_BYTES], MIB);
    ck_assert_int_eq(portions[0].share[FREED_BYTES], 7);
}

static const struct mix {
    int64_t sizes[STACKS];
    int64_t blocks[STACKS];
    int covered_percent; /* by two errors; a normal spread would give 95 */
} mixes[] = {
    {{100, 100, 100}, {2000, 2000, 2000}, 92},
    {{24, 1000, 300}, {9000, 200, 30}, 92},
    {{64, 64, 64}, {500, 200, 50}, 92}, /* a dozen samples */
    /* A sample is taken to weigh one mean, and a block of about that size weighs more. */
    {{3000, 16, 9000}, {100, 5000, 20}, 85},
};

static void sample_mix(const struct mix *mix, uint64_t seed, struct portion portions[STACKS])
{
    struct sampler sampler;
    sampler_seed(&sampler, seed);
    int64_t distance = sampler_draw(&sampler, MEAN_BYTES);
    for (size_t i = 0; i < STACKS; i++) {
        for (int64_t block = 0; block < mix->blocks[i]; block++) {
            if ((distance -= mix->sizes[i]) > 0)
                continue;
            portions[i].sampled[LIVE_BYTES] += mix->sizes[i];
            portions[i].implied[LIVE_BYTES] +=
                sampler_weigh(&sampler, mix->sizes[i]).bytes - mix->sizes[i];
            distance = sampler_draw(&sampler, MEAN_BYTES);
        }
    }
}

TEST_EACH(error_covers_the_truth_and_is_not_idle, mixes)
{
    enum { RUNS = 300 };
    const struct mix *mix = &mixes[_i];
    int64_t site[SHARED_FIGURES] = {0};
    int covered = 0;
    int close = 0;
    for (size_t i = 0; i < STACKS; i++)
        site[LIVE_BYTES] += mix->sizes[i] * mix->blocks[i];
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct portion portions[STACKS] = {0};
        sample_mix(mix, seed, portions);
        share_out(site, portions, STACKS, MEAN_BYTES);
        for (size_t i = 0; i < STACKS; i++) {
            int64_t miss = labs(portions[i].share[LIVE_BYTES] - mix->sizes[i] * mix->blocks[i]);
            covered += miss <= 2 * portions[i].error[LIVE_BYTES];
            close += 2 * miss <= portions[i].error[LIVE_BYTES];
        }
    }
    ck_assert_int_ge(covered, RUNS * STACKS * mix->covered_percent / 100);
    ck_assert_int_le(close, RUNS * STACKS * 70 / 100); /* a normal spread would give 38 */
}
