#include "stats/record/site_rows.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>
#include <stdlib.h>

#define ALL "HEAPTALLY_STACKS=all"
#define SAMPLED "HEAPTALLY_STACKS=sampled"
#define STORY(...) ARGS(PROGRAM("stacks"), __VA_ARGS__)

/* At this rate no block of these stories is missed. */
static const char *const every_block[] = {ALL, "HEAPTALLY_SAMPLE_BYTES=1"};

/* The program's processes, with their frames named. */
static json_t *profile(const char *setting, const char *const *argv)
{
    assert_status(JOB_RUN(.argv = argv, .preload = true, .env = ARGS(setting)), 0);
    json_t *processes = named_processes(PROFILES);
    assert_status(RUN("rm", "-r", PROFILES), 0);
    return processes;
}

static json_t *process_of(const char *setting, const char *const *argv)
{
    return value_at(profile(setting, argv), "0");
}

/* The one site whose stack matches. */
static json_t *site_of(json_t *process, const char *pattern)
{
    json_t *found = NULL;
    size_t i;
    json_t *site;
    json_array_foreach (value_at(process, "sites"), i, site) {
        if (g_regex_match_simple(pattern, stack_of(site), 0, 0)) {
            ck_assert_msg(!found, "two sites match /%s/", pattern);
            found = site;
        }
    }
    ck_assert_msg(found, "no site matches /%s/", pattern);
    return found;
}

#define assert_site(process, pattern, figure, expected) \
    ck_assert_int_eq(int_at(site_of(process, pattern), figure), expected)

static void assert_lifetimes_add_up(json_t *process)
{
    json_t *ages = value_at(process, "lifetimes");
    ck_assert_int_eq(sum_of(ages, "freed_blocks"), int_at(process, "totals.frees"));
    ck_assert_int_eq(sum_of(ages, "live_blocks"), int_at(process, "totals.live_blocks"));
    ck_assert_int_eq(sum_of(ages, "live_bytes") + sum_of(ages, "freed_bytes"),
                     int_at(process, "totals.allocated_bytes"));
}

static const char *const *const programs[] = {
    STORY("frames"),
    STORY("resized"),
    STORY("threads"),
    ARGS("sqlite3", ":memory:", "select count(*) from generate_series(1, 1000) group by value % 7"),
    ARGS("/usr/bin/python3", "-c", "import json, decimal; print(json.dumps(list(range(9999))))"),
};

TEST_EACH(all_stacks_add_up_to_the_totals, programs)
{
    json_t *process = process_of(ALL, programs[_i]);
    assert_tables_add_up(process);
    assert_lifetimes_add_up(process);
    size_t i;
    json_t *site;
    json_array_foreach (value_at(process, "sites"), i, site)
        ck_assert(json_array_size(value_at(site, "frames")) || json_object_get(site, "rest"));
}

TEST_EACH(stacks_lead_through_signals_callbacks_and_alloca, every_block)
{
    json_t *process = process_of(every_block[_i], STORY("frames"));
    assert_site(process, "^allocate on_signal .* frames main .*_start $", "live_bytes", 1001);
    assert_site(process, "^allocate compare .* frames main ", "live_bytes", 1002);
    assert_site(process, "^allocate with_alloca frames main ", "live_bytes", 3 * 1003);
    assert_site(process, "^allocate in_thread \\S* \\S* $", "live_bytes", 1004);
    assert_site(process, textf("^allocate (recurse ){%d}$", MAX_FRAMES - 1), "live_bytes", 1005);
}

TEST_EACH(library_loaded_where_another_was_has_its_own_stacks, every_block)
{
    json_t *process =
        process_of(every_block[_i], STORY("reload", PROGRAM(""), "./stacks_plugin.so",
                                          "small_frame", "./stacks_twin_plugin.so", "large_frame"));
    assert_site(process, "^small_frame reload main ", "live_bytes", 3 * 2001);
    assert_site(process, "^large_frame reload main ", "live_bytes", 3 * 2002);
}

TEST_EACH(stacks_are_taken_while_the_loader_is_locked_and_in_a_child_forked_then, every_block)
{
    json_t *processes = profile(every_block[_i], STORY("loader_locked"));
    json_t *parent = value_at(processes, "0");
    json_t *child = value_at(processes, "1");
    assert_site(parent, "^allocate hold_the_loader .*iterate ", "live_bytes", 3001);
    assert_site(parent, "^allocate loader_locked main ", "live_bytes", 3002);
    assert_site(child, "^allocate loader_locked main ", "live_bytes", 3003);
    assert_site(child, "^$", "live_bytes", int_at(child, "totals.inherited_bytes") - 3002);
    assert_tables_add_up(child);
}

TEST(block_stays_with_its_site_until_a_realloc_succeeds)
{
    json_t *sites = value_at(process_of(ALL, STORY("resized")), "sites");
    ck_assert_uint_eq(json_array_size(sites), 5);
    ck_assert_int_eq(sum_of(sites, "live_bytes"), 5003 + 5056);
    ck_assert_int_eq(sum_of(sites, "at_peak_bytes"), 5002 + 5003 + 5056);
}

TEST(peak_and_temporaries_are_exact_with_all_stacks)
{
    json_t *process = process_of(ALL, STORY("small_heap"));
    json_t *churn = site_of(process, "^allocate churn_briefly ");
    ck_assert_int_eq(int_at(churn, "temporaries"), 200000);
    ck_assert_int_eq(int_at(churn, "at_peak_bytes"), 0);
    assert_site(process, "^allocate hold keep ", "at_peak_bytes", 500000);
    assert_site(process, "^allocate hold drop ", "at_peak_bytes", 1500000);
    assert_site(process, "^allocate hold drop ", "live_bytes", 0);
    assert_site(process, "^allocate hold drop ", "temporaries", 1);
}

TEST(small_heap_has_exact_sites_even_after_long_churn)
{
    json_t *process = process_of(SAMPLED, STORY("small_heap"));
    assert_site(process, "^allocate hold keep ", "live_bytes", 500000);
    assert_site(process, "^allocate hold drop ", "at_peak_bytes", 1500000);
    assert_site(process, "^allocate churn_briefly ", "allocations", 200000);
    assert_site(process, "^allocate churn_briefly ", "temporaries", 200000);
    int64_t aged_bytes = sum_of(value_at(process, "lifetimes"), "live_bytes");
    ck_assert_int_lt(labs(aged_bytes - 500000), 250000);
}

/* All but what depends on the clock, as the order of the sites does too. */
static json_t *timeless_sites(const char *const *argv)
{
    json_t *sites = value_at(process_of(SAMPLED, argv), "sites");
    json_t *set = json_object();
    size_t i;
    json_t *site;
    json_array_foreach (sites, i, site) {
        json_object_del(site, "short_lived_bytes");
        json_object_del(site, "growth_bytes");
        json_object_del(site, "growth_bytes_per_hour");
        json_object_set(set, keep(json_dumps(site, 0)), site);
    }
    return keep(set);
}

TEST(deterministic_program_gives_the_same_sites_twice)
{
    const char *const *argv = ARGS("jq", "-n", "[range(20000) | {a: tostring}] | length");
    json_t *first = timeless_sites(argv);
    ck_assert_uint_gt(json_object_size(first), 3);
    ck_assert(json_equal(first, timeless_sites(argv)));
}

TEST(sites_survive_a_kill)
{
    struct job *job = JOB_RUN(.argv = STORY("killed"), .preload = true, .env = ARGS(ALL));
    ck_assert_int_eq(job->signal, SIGKILL);
    json_t *process = recovered_process(job->pid);
    assert_tables_add_up(process);
    assert_site(process, "^allocate hold drop small_heap killed ", "at_peak_bytes", 1500000);
}

TEST_EACH(old_blocks_are_told_from_young_ones, every_block)
{
    json_t *process = process_of(every_block[_i], STORY("lifetimes"));
    int64_t old_freed_bytes = 0;
    int64_t old_live_bytes = 0;
    size_t i;
    json_t *bucket;
    json_array_foreach (value_at(process, "lifetimes"), i, bucket) {
        bool is_old = int_at(bucket, "max_ns") > 100 * MILLISECOND_NS;
        old_freed_bytes += is_old ? int_at(bucket, "freed_bytes") : 0;
        old_live_bytes += is_old ? int_at(bucket, "live_bytes") : 0;
    }
    /* On a busy machine a few brief blocks, of 500 bytes, grow old too. */
    ck_assert_int_eq(old_freed_bytes % 500, 4001 % 500);
    ck_assert_int_eq(old_live_bytes, 4002);
    int64_t brief_bytes = int_at(site_of(process, "churn_briefly "), "short_lived_bytes");
    ck_assert_int_gt(brief_bytes, 900 * 500);
    ck_assert_int_eq(sum_of(value_at(process, "sites"), "short_lived_bytes"), brief_bytes);
}

TEST(no_stacks_means_no_sites)
{
    json_t *process = process_of("HEAPTALLY_STACKS=none", STORY("small_heap"));
    ck_assert_uint_eq(json_array_size(json_object_get(process, "sites")), 0);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"), 2000000);
}
