#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>

#define LIMIT_64M "HEAPTALLY_LIMIT=64M"
#define SNAPSHOTS PROFILES "/*.snapshot-*.json"

static const char *output_under_limit(const char *orders)
{
    return assert_status(puppet_run(orders, ARGS(LIMIT_64M)), 0)->out;
}

static json_t *only_report(void)
{
    ck_assert_uint_eq(files_count(SNAPSHOTS), 1);
    return value_at(load_processes(SNAPSHOTS), "0");
}

static const int64_t block_sizes[] = {100, 4096, 4097, MIB};

TEST_EACH(the_first_request_past_the_limit_is_refused_and_no_earlier_one, block_sizes)
{
    int64_t size = block_sizes[_i];
    const char *out =
        output_under_limit(textf("fill %ld; hold %ld; hold 1", size, 64 * MIB % size));
    ck_assert_str_eq(out, textf("filled %ld\nrefused 1 ENOMEM\n", 64 * MIB / size));
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"), 64 * MIB);
    ck_assert_int_eq(int_at(process, "totals.failed"), 2);
}

TEST(realloc_is_judged_by_its_growth_and_a_refusal_keeps_the_block)
{
    ck_assert_str_eq(output_under_limit("hold 60000000; resize 67108864; resize 67108865; "
                                        "resize 67108800; hold 10; resize 64; resize 65; stats"),
                     "refused 67108865 ENOMEM\nrefused 65 ENOMEM\nstats: 5 calls, 3 frees, "
                     "194217738 bytes, live 67108864 in 2, peak 67108864 within 0\n");
}

TEST(impossible_request_fails_without_meeting_the_limit)
{
    ck_assert_str_eq(output_under_limit("hold 4611686018427387904; hold 67108865"),
                     "refused 4611686018427387904 ENOMEM\nrefused 67108865 ENOMEM\n");
    ck_assert_int_eq(int_at(only_report(), "limit.request_bytes"), 64 * MIB + 1);
}

TEST(allocation_works_again_once_memory_is_freed)
{
    ck_assert_str_eq(output_under_limit("hold 67108000; hold 864; hold 1; drop 1; hold 865; "
                                        "hold 864; drop 2; hold 67108864"),
                     "refused 1 ENOMEM\nrefused 865 ENOMEM\n");
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), 64 * MIB);
}

TEST(memory_freed_by_another_thread_can_be_used_again)
{
    ck_assert_str_eq(
        output_under_limit("@hold 1; hold 67000000; hold 1000000; @drop 1; hold 67000001"),
        "refused 1000000 ENOMEM\n");
}

TEST_EACH(racing_threads_stop_within_the_peaks_bound, block_sizes)
{
    output_under_limit(textf("race %ld", block_sizes[_i]));
    json_t *totals = value_at(final_process(PROFILES), "totals");
    int64_t bound_bytes = 64 * MIB / 1000;
    ck_assert_int_eq(int_at(totals, "failed"), 4);
    ck_assert_int_le(int_at(totals, "live_bytes"), 64 * MIB + bound_bytes);
    ck_assert_int_gt(int_at(totals, "live_bytes"), 64 * MIB - bound_bytes - block_sizes[_i]);
    only_report();
}

TEST(one_report_tells_what_holds_the_memory_and_which_stack_crossed_the_line)
{
    struct job *puppet =
        puppet_run("tag cache; hoard 67000000; end tag; hold 200000; hold 300000", ARGS(LIMIT_64M));
    assert_matches(puppet->err,
                   "^Limit +64.0 MiB was met at .* a request for 195 KiB with 63.9 MiB");
    json_t *report = only_report();
    ck_assert_str_eq(string_at(report, "label"), "limit");
    ck_assert_int_eq(int_at(report, "limit.request_bytes"), 200000);
    ck_assert_int_eq(int_at(report, "limit.live_bytes"), 67000000);
    ck_assert_int_eq(int_at(row_named(report, "tags", "cache"), "live_bytes"), 67000000);
    const char *text = assert_status(RUN(HEAPTALLY, "report", file_matching(SNAPSHOTS)), 0)->out;
    assert_matches(text, "63.9 MiB.* hoard +puppet.c:\\d+$");
    assert_matches(text, "met the limit.*\n+ +hold +puppet.c:\\d+\n +obey +puppet.c:\\d+\n +main ");
}

TEST(abort_stops_the_program_after_the_report)
{
    struct job *puppet =
        puppet_run("hold 67108864; echo full; hold 1", ARGS(LIMIT_64M, "HEAPTALLY_ON_LIMIT=abort"));
    ck_assert_int_eq(puppet->signal, SIGABRT);
    ck_assert_str_eq(puppet->out, "full\n");
    assert_contains(puppet->err, "aborting");
    ck_assert_int_eq(int_at(only_report(), "limit.request_bytes"), 1);
}

TEST(snapshot_lets_the_program_go_on)
{
    struct job *puppet = puppet_run("hold 67108864; hold 1; drop 2; hold 100000000",
                                    ARGS(LIMIT_64M, "HEAPTALLY_ON_LIMIT=snapshot"));
    ck_assert_str_eq(assert_status(puppet, 0)->out, "");
    ck_assert_int_eq(int_at(only_report(), "totals.live_bytes"), 64 * MIB);
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), 100000000);
}

TEST(new_throws_bad_alloc_at_the_limit)
{
    struct job *run =
        RUN(HEAPTALLY, "run", "--limit=64M", "-o", PROFILES, "--", PROGRAM("new_until_refused"));
    /* The C++ runtime holds a little itself. */
    ck_assert_str_eq(assert_status(run, 0)->out, "bad_alloc after 63, and null\n");
    ck_assert_int_eq(int_at(only_report(), "limit.request_bytes"), MIB);
}

TEST(a_tasks_limit_binds_its_own_growth_and_ends_with_it)
{
    struct job *puppet =
        puppet_run("@hold 1; hold 50000; task request; limit 1000; hold 600; "
                   "@hold 9000; hold 401; hold 400; hold 1; resize 402; drop 1; hold 400; "
                   "end task; hold 70000",
                   NULL);
    ck_assert_str_eq(puppet->out, "refused 401 ENOMEM\nrefused 1 ENOMEM\nrefused 402 ENOMEM\n"
                                  "task: 3 calls, 1400 bytes, peak 1000, net 1000\n");
    json_t *limit = value_at(only_report(), "limit");
    ck_assert_str_eq(string_at(limit, "task"), "request");
    ck_assert_int_eq(int_at(limit, "limit_bytes"), 1000);
    ck_assert_int_eq(int_at(limit, "live_bytes"), 600);
}

TEST(an_outer_tasks_limit_binds_the_inner_ones)
{
    ck_assert_str_eq(puppet_run("task outer; limit 100; hold 60; task inner; limit 5000; hold 41; "
                                "hold 40",
                                NULL)
                         ->out,
                     "refused 41 ENOMEM\n");
}

TEST(a_tasks_limit_obeys_on_limit)
{
    const char *orders = "task request; limit 100; hold 101; hold 102; end task";
    ck_assert_str_eq(puppet_run(orders, ARGS("HEAPTALLY_ON_LIMIT=snapshot"))->out,
                     "task: 2 calls, 203 bytes, peak 203, net 203\n");
    ck_assert_int_eq(int_at(only_report(), "limit.request_bytes"), 101);
    ck_assert_int_eq(
        puppet_run("task request; limit 100; hold 101", ARGS("HEAPTALLY_ON_LIMIT=abort"))->signal,
        SIGABRT);
}
