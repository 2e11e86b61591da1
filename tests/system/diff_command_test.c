#include "tests/support/test.h"

#include <signal.h>

#define SHOP_SOURCE SOURCE("tests/programs/sites_shop.cpp")

static json_t *diff_of(const char *old, const char *new)
{
    return parse_json(assert_status(RUN(HEAPTALLY, "diff", "--format=json", old, new), 0)->out);
}

static void record(const char *folder, const char *stacks, const char *script)
{
    assert_status(
        RUN(HEAPTALLY, "run", textf("--stacks=%s", stacks), "-o", folder, "--", "sh", "-c", script),
        0);
}

TEST(only_the_function_that_grew_is_blamed_after_a_rebuild_elsewhere)
{
    file_put("moved/shop.cpp", textf("\n\n\n%s", file_text(SHOP_SOURCE)));
    assert_status(RUN("g++", "-O2", "-g", "-fno-builtin", "-DORDERS=1030", "-o", "moved/shop2",
                      "moved/shop.cpp"),
                  0);
    assert_status(RUN("g++", "-O2", "-g", "-fno-builtin", "-o", "sites_shop", SHOP_SOURCE), 0);
    record("old", "all", "./sites_shop; true");
    record("new", "all", "moved/shop2; true");

    json_t *diff = diff_of("old", "new");
    ck_assert_int_eq(int_at(diff, "old.processes"), int_at(diff, "new.processes"));
    ck_assert_int_eq(int_at(diff, "totals.peak_bytes.change"), 30 * KIB);
    assert_contains(string_at(diff, "sites.0.name"), "shop::take_orders");
    ck_assert_int_eq(int_at(diff, "sites.0.at_peak_bytes.change"), 30 * KIB);
    char *text = RUN(HEAPTALLY, "diff", "old", "new")->out;
    assert_matches(text, "\\+30.0 KiB  shop::take_orders.*  shop.cpp:\\d+$");
    assert_lacks(text, "shop::stock");
    assert_lacks(text, "shop::greet");
}

TEST(sampled_run_does_not_differ_from_the_same_run_counted_exactly)
{
    record("exact", "all", "exec " PROGRAM("sites_shop"));
    record("sampled", "sampled", "exec " PROGRAM("sites_shop"));
    ck_assert_uint_eq(json_array_size(value_at(diff_of("exact", "sampled"), "sites")), 0);
}

static const char *diff_of_snapshots(void)
{
    return assert_status(RUN(HEAPTALLY, "diff", file_matching(PROFILES "/*.snapshot-1.json"),
                             file_matching(PROFILES "/*.snapshot-2.json")),
                         0)
        ->out;
}

TEST(small_leak_beside_a_large_cache_shows_unmarked)
{
    struct job *run = assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, PROGRAM("drips")), 0);
    assert_matches(run->err, "at the peak\n +57.2 MiB >99%  fill_cache .*\n +188 KiB  <1%  leak ");
    const char *report = assert_status(RUN(HEAPTALLY, "report", "--sort=live", PROFILES), 0)->out;
    assert_matches(report, "^ +188 KiB  <1%  leak .*\n.*\n +188 KiB in 4,000 allocations");
    const char *diff = diff_of_snapshots();
    assert_matches(diff, "^ +\\+188 KiB  leak ");
    assert_lacks(diff, "~");
}

TEST(small_leak_behind_many_wrappers_shows_as_an_estimate)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, PROGRAM("drips"), "deep"), 0);
    assert_matches(diff_of_snapshots(), "^ +~\\+188 KiB  leak ");
}

static void fill(const char *port, int first_key, int keys)
{
    g_autoptr(GString) commands = g_string_new("");
    for (int key = first_key; key < first_key + keys; key++)
        g_string_append_printf(commands, "*3\r\n$3\r\nSET\r\n$8\r\n%08d\r\n$200\r\n%0200d\r\n", key,
                               key);
    file_put("commands", commands->str);
    assert_status(RUN_SHELL(textf("redis-cli -h 127.0.0.1 -p %s --pipe <commands", port)), 0);
}

static const char *snapshot(const struct job *job, int number)
{
    ck_assert_int_eq(kill(job->pid, SIGUSR1), 0);
    await_snapshot(PROFILES, job->pid, number);
    return file_matching(textf(PROFILES "/*.snapshot-%d.json", number));
}

TEST(snapshots_of_a_filling_redis_diff_to_what_holds_the_data)
{
    const char *port = textf("%d", sandbox_free_port());
    struct job *redis =
        JOB_START(.argv = ARGS("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""),
                  .preload = true);
    job_await(redis, "Ready to accept connections");
    fill(port, 0, 1000);
    const char *before = snapshot(redis, 1);
    fill(port, 1000, 100000);
    const char *after = snapshot(redis, 2);
    assert_status(job_stop(redis, SIGTERM), 0);

    json_t *diff = diff_of(before, after);
    ck_assert_str_eq(string_at(diff, "sorted_by"), "live_bytes");
    assert_matches(string_at(diff, "sites.0.name"), "StringObject");
    ck_assert_int_gt(int_at(diff, "sites.0.live_bytes.change"), 15 * MIB);
    char *text = RUN(HEAPTALLY, "diff", before, after)->out;
    /* What allocates a key's entry, in Redis 7.0 and in 8.0. */
    assert_matches(text, "  dict(AddRaw|InsertAtPosition)");
    assert_lacks(text, "malloc");
}

TEST(unreadable_side_or_unknown_phase_is_one_clear_line)
{
    record("run", "all", "true");
    struct job *missing = assert_status(RUN(HEAPTALLY, "diff", "run", "nowhere"), 1);
    ck_assert_str_eq(missing->err, "heaptally: cannot read nowhere: No such file or directory\n");
    struct job *phase = assert_status(RUN(HEAPTALLY, "diff", "--phase=render", "run", "run"), 1);
    ck_assert_str_eq(phase->err, "heaptally: there is no phase 'render'\n");
    assert_status(RUN(HEAPTALLY, "diff", "run"), 2);
}

TEST(a_profile_in_a_compared_folder_is_never_overwritten)
{
    assert_status(RUN(HEAPTALLY, "run", "-o", PROFILES, "true"), 0);
    const char *profile = file_matching(PROFILES "/*.json");
    struct job *job = RUN(HEAPTALLY, "diff", "-o", profile, PROFILES, PROFILES);
    assert_contains(assert_status(job, 1)->err, "is an input");
    ck_assert_str_eq(string_at(final_process(PROFILES), "program"), "true");
}
