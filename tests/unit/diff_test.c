#include "report/analysis/change.h"
#include "report/diff/diff.h"
#include "tests/support/made_up_sites.h"
#include "tests/support/test.h"

#include <math.h>

static char text[64 * KIB];

static const char *written(diff_format *format, const struct profile *old,
                           const struct profile *new, struct site_options options)
{
    g_autoptr(Diff) diff = diff_new(old, new, &options);
    struct writer out = writer_to_text(text, sizeof text);
    format(&out, diff);
    return text;
}

static const char *text_of(const struct profile *old, const struct profile *new)
{
    return written(diff_write_text, old, new, (struct site_options){0});
}

static json_t *json_of(const struct profile *old, const struct profile *new)
{
    return parse_json(written(diff_write_json, old, new, (struct site_options){0}));
}

static const struct {
    const char *old;
    const char *new;
} same_sites[] = {
    {"add@/a/index.c:7 < main@/a/main.c:3", "/b/app2!add@/b/index.c:19 < /b/app2!main@/b/main.c:5"},
    {"add@index.c:7 < main", "add@table.c:1 < main"},
    {"add@index.c:7 < main", "add < main"},
    {"add.constprop.0 < main", "add.isra.0.cold < main"},
    {"add(int) [clone .part.0] < main", "add(long) < main"},
    {"run()::{lambda()#1}::operator()() const", "run()::{lambda()#2}::operator()() const"},
    {"store::add::h0123456789abcdef", "store::add::hfedcba9876543210"},
    {"xmalloc < add < main", "add < main"},
    {"libz.so.1.2!+0x10 < main", "libz.so.1.3!+0x90 < main"},
    {"+0x10 < +0x20", "+0x50 < +0x60"},
};

TEST_EACH(site_matches_across_a_rebuild, same_sites)
{
    struct profile *old = made_up_profile();
    struct profile *new = made_up_profile();
    made_up_site(old, same_sites[_i].old, 100);
    made_up_site(new, same_sites[_i].new, 100);
    made_up_rebuild(new);
    assert_contains(text_of(old, new), "No call site changed.\n");
    written(diff_write_text, old, new, (struct site_options){.group = GROUP_STACK});
    assert_contains(text, "No call site changed.\n");
}

TEST(unnamed_sites_match_by_offset_only_within_one_build)
{
    struct profile *old = made_up_profile();
    struct profile *new = made_up_profile();
    made_up_site(old, "+0x10", 100);
    made_up_site(new, "+0x20", 300);
    assert_matches(text_of(old, new), "(?s)\\+300 B  app\\+0x20\n.*-100 B  app\\+0x10\n");
    made_up_rebuild(new);
    assert_contains(text_of(old, new), "+200 B  unnamed code in app\n");
}

TEST(largest_change_comes_first_whichever_way_it_went)
{
    struct profile *old = made_up_profile();
    struct profile *new = made_up_profile();
    made_up_site(old, "steady", 9000);
    made_up_site(new, "steady", 9000);
    made_up_site(old, "grows@a.c:1", 100);
    made_up_site(new, "grows@a.c:2", 150);
    made_up_site(old, "goes", 70);
    made_up_site(new, "comes", 20);
    made_up_site(old, "churns", 0);
    made_up_site(new, "churns", 0)->cost.allocations = 501;

    json_t *sites = value_at(json_of(old, new), "sites");
    ck_assert_uint_eq(json_array_size(sites), 4);
    ck_assert_int_eq(int_at(sites, "0.at_peak_bytes.change"), -70);
    ck_assert_int_eq(int_at(sites, "1.frames.0.line"), 2);
    ck_assert_str_eq(string_at(sites, "2.name"), "comes");
    assert_contains(text_of(old, new), "Functions by change in allocations\n        +500  churns");
}

/* As release 0.2.0 wrote it. */
static struct profile *sampled(int64_t bytes, int64_t blocks, int64_t error)
{
    struct profile *profile = made_up_sampling(made_up_profile(), 1000, 0);
    if (bytes > 0) {
        struct site_row *row = made_up_site(profile, "add", bytes);
        row->cost.allocations = blocks;
        row->allocations_error = error * blocks / bytes;
        row->allocated_bytes_error = row->live_bytes_error = row->at_peak_bytes_error = error;
    }
    return profile;
}

TEST(difference_within_sampling_noise_is_no_finding)
{
    text_of(sampled(100000, 1000, 10000), sampled(140000, 1400, 12000));
    assert_contains(text, "No call site changed by more than sampling noise.");
    text_of(sampled(100000, 1000, 10000), sampled(200000, 2000, 14000));
    assert_contains(text, "~+97.7 KiB +-17%   add");
}

TEST(few_coarse_samples_are_a_finding_against_a_fine_measurement)
{
    struct profile *exact = made_up_profile();
    made_up_site(exact, "add", 50);
    assert_contains(text_of(exact, sampled(1000, 20, 1000)), "No call site changed by more than");
    assert_contains(text_of(exact, sampled(5000, 100, 2236)), "~+4.83 KiB");
}

/* One site of `blocks` blocks of 100 bytes, each sampled with the chance of its size. */
static struct site_figures draw(GRand *random, int blocks, int64_t sample_bytes)
{
    double chance = -expm1(-100.0 / (double)sample_bytes);
    struct site_figures figures = {0};
    for (int i = 0; i < blocks; i++) {
        if (g_rand_double(random) >= chance)
            continue;
        figures.value[METRIC_ALLOCATIONS] += llround(1 / chance);
        figures.value[METRIC_ALLOCATED] += llround(100 / chance);
        figures.variance[METRIC_ALLOCATED] += (1 - chance) * pow(100 / chance, 2);
    }
    return figures;
}

TEST(chance_alone_almost_never_makes_a_finding)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int findings = 0;
    for (int i = 0; i < 20000; i++) {
        int blocks = 1 << i % 11;
        int64_t old_sample_bytes = i % 2 ? 10000 : 300;
        struct site_figures old = draw(random, blocks, old_sample_bytes);
        struct site_figures new = draw(random, blocks, 10000);
        const struct blame old_blame = {.only_sampled = true, .sample_bytes = old_sample_bytes};
        const struct blame new_blame = {.only_sampled = true, .sample_bytes = 10000};
        struct change change =
            sampled_change(&(struct sampled_side){&old, &old_blame},
                           &(struct sampled_side){&new, &new_blame}, METRIC_ALLOCATED, 1);
        findings += significant_size(&change) > 0;
    }
    ck_assert_int_le(findings, 3);
}

TEST(site_too_small_to_be_sampled_has_not_gone)
{
    struct profile *exact = made_up_profile();
    made_up_site(exact, "add", 500);
    json_t *diff = json_of(exact, sampled(0, 0, 0));
    ck_assert_uint_eq(json_array_size(value_at(diff, "sites")), 0);
    ck_assert_int_eq(int_at(diff, "sites_within_noise"), 1);
}

TEST(block_too_large_to_be_missed_is_a_finding)
{
    assert_contains(text_of(sampled(0, 0, 0), sampled(10240, 1, 0)), "~+10.0 KiB");
}

#define NEAR "xmalloc < leak < serve < main"
#define FAR "xmalloc < xstrdup < leak < main"
#define CACHE "xmalloc < xstrdup < cache < main"

static struct profile *with_site(const char *stack, int64_t bytes)
{
    struct profile *profile = made_up_profile();
    made_up_site(profile, stack, bytes)->cost.allocations = bytes / 10;
    return profile;
}

/* Two frames are exact, and samples are far too rare to see the site. */
static struct profile *by_default(const char *stack, int64_t bytes, int64_t error)
{
    struct profile *profile = made_up_sampling(with_site(stack, bytes), MIB, 2);
    profile->processes.rows->sites.rows.rows->at_peak_bytes_error = error;
    return profile;
}

TEST(any_change_between_exact_figures_is_an_unmarked_finding)
{
    const struct profile *olds[] = {by_default(NEAR, 500, 400), with_site(NEAR, 500)};
    for (size_t i = 0; i < COUNT_OF(olds); i++) {
        text_of(olds[i], by_default(NEAR, 510, 400));
        assert_contains(text, "\n       +10 B  leak");
        assert_contains(text, "was 500 B, now 510 B; +1 allocations, +10 B allocated");
    }
    json_t *diff = json_of(by_default(CACHE, 500, 0), by_default(NEAR, 900, 400));
    ck_assert_int_eq(int_at(diff, "sites.0.at_peak_bytes.change"), 900);
    ck_assert(json_is_false(value_at(diff, "sites.0.at_peak_bytes.estimated")));
}

TEST(growth_under_presumed_frames_is_a_marked_finding)
{
    text_of(by_default(FAR, 500, 0), by_default(FAR, 510, 0));
    assert_contains(text, "\n      ~+10 B  leak");
    assert_contains(text, "was ~500 B, now ~510 B");
    assert_contains(text, "~ is estimated");
}

TEST(presumed_stack_that_one_side_lacks_is_a_finding_only_in_a_later_snapshot)
{
    struct profile *without = by_default(CACHE, 5000, 0);
    struct profile *with = by_default(CACHE, 5000, 0);
    made_up_site(with, FAR, 500)->exact_frames = 2;
    assert_contains(text_of(without, with), "~+500 B  leak");
    assert_contains(text_of(with, without), "No call site changed by more than sampling noise.");
    with->processes.rows->pid++;
    assert_contains(text_of(without, with), "No call site changed by more than sampling noise.");
}

TEST(stack_that_only_one_run_presumes_more_for_has_not_grown)
{
    struct profile *walked = by_default(CACHE, 5000, 0);
    made_up_site(walked, FAR, 100);
    struct profile *presumed = by_default(CACHE, 5000, 0);
    made_up_site(presumed, FAR, 600)->exact_frames = 2;
    presumed->processes.rows->pid++;
    assert_contains(text_of(walked, presumed), "No call site changed by more than sampling noise.");
    presumed->processes.rows->sites.rows.rows[1].at_peak_bytes_error = 250;
    assert_contains(text_of(walked, presumed), "No call site changed by more than sampling noise.");
}

TEST(other_division_of_a_site_within_its_error_is_no_finding)
{
    struct profile *new = by_default(FAR, 500, 100);
    new->processes.rows->sites.rows.rows->cost.at_peak_bytes = 600;
    text_of(by_default(FAR, 500, 100), new);
    assert_contains(text, "No call site changed by more than sampling noise.");
}

TEST(blocks_presumed_under_another_function_have_not_moved)
{
    struct profile *exact = with_site(CACHE, 5000);
    made_up_site(exact, FAR, 500)->cost.allocations = 50;
    json_t *diff = json_of(exact, by_default(CACHE, 5500, 0));
    ck_assert_uint_eq(json_array_size(value_at(diff, "sites")), 0);
    ck_assert_int_eq(int_at(diff, "sites_within_noise"), 2);
}

TEST(only_the_sampled_side_of_a_mixed_diff_is_doubted)
{
    const char *add = "add < main";
    text_of(sampled(100000, 10000, 10000), by_default(add, 110000, 0));
    assert_contains(text, "No call site changed by more than sampling noise.");
    text_of(sampled(100000, 10000, 10000), by_default(add, 200000, 0));
    assert_contains(text, "was ~97.7 KiB, now 195 KiB");
}

TEST(snapshots_are_ranked_by_live_bytes)
{
    struct profile *snapshot = made_up_profile();
    ck_assert_str_eq(string_at(json_of(snapshot, snapshot), "sorted_by"), "at_peak_bytes");
    snapshot->processes.rows[0].state = PROCESS_RUNNING;
    ck_assert_str_eq(string_at(json_of(snapshot, snapshot), "sorted_by"), "live_bytes");
}

TEST(peak_within_its_stated_bound_is_no_finding)
{
    struct profile *old = made_up_profile();
    struct profile *new = made_up_profile();
    old->processes.rows[0].totals = (struct totals){.peak_bytes = 900, .peak_error_bytes = 50};
    new->processes.rows[0].totals = (struct totals){.peak_bytes = 940};
    assert_matches(text_of(old, new), "^Peak +900 B +940 B +noise$");
}

TEST(phases_match_by_name_and_a_tree_has_its_largest_peak)
{
    struct process processes[2];
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        processes[i] = made_up_profile()->processes.rows[0];
        processes[i].totals = (struct totals){.allocations = 5, .peak_bytes = 100 + (int64_t)i};
        processes[i].phases.rows[MADE_UP_LOAD] = (struct phase_row){"parse", .cost.allocations = 3};
    }
    json_t *diff = json_of(made_up_profile(), &(struct profile){{processes, 2}});
    ck_assert_int_eq(int_at(diff, "totals.allocations.new"), 10);
    ck_assert_int_eq(int_at(diff, "totals.peak_bytes.new"), 101);
    ck_assert_int_eq(int_at(row_named(diff, "phases", "parse"), "allocations.change"), 6);
    text_of(made_up_profile(), &(struct profile){{processes, 2}});
    assert_matches(text, "^parse .* \\+6 .* new\nload .* gone$");
}

TEST(run_without_stacks_is_not_a_run_without_sites)
{
    struct profile *old = made_up_profile();
    struct profile *new = made_up_profile();
    made_up_site(old, "add", 100);
    new->processes.rows[0].sites.mode = STACKS_NONE;
    assert_contains(text_of(old, new), "Call sites cannot be compared");
}
