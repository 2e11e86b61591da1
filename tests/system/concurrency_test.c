/* The figures stay right with many threads, and with signals landing among them. */
#include "tests/support/test.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

static const char *const peak_modes[] = {"HEAPTALLY_PEAK=bounded", "HEAPTALLY_PEAK=exact"};

TEST_EACH(threads_that_take_turns_peak_at_one_share_not_four, peak_modes)
{
    enum { SHARE_BYTES = 8000000 };
    assert_status(JOB_RUN(.argv = ARGS(PROGRAM("threads_take_turns")), .preload = true,
                          .env = ARGS(peak_modes[_i])),
                  0);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(row_named(process, "arenas", "taker"), "allocated_bytes"),
                     4 * SHARE_BYTES);

    /* What is live at the end, glibc's tables for the threads, was live at the peak too. */
    int64_t true_peak = SHARE_BYTES + int_at(process, "totals.live_bytes");
    int64_t bound = int_at(process, "totals.peak_error_bytes");
    ck_assert_int_lt(true_peak, SHARE_BYTES + 2 * KIB);
    ck_assert_int_le(llabs(int_at(process, "totals.peak_bytes") - true_peak), bound);
    ck_assert_int_le(bound, strstr(peak_modes[_i], "exact") ? 0 : 5 * 4 * KIB);
    assert_tables_add_up(process);
}

TEST(hundred_thousand_short_threads_leave_memory_flat_and_keep_their_figures)
{
    struct job *few = assert_status(RUN_PRELOADED(PROGRAM("short_threads"), "2000"), 0);
    struct job *many = JOB_RUN(.argv = ARGS(PROGRAM("short_threads"), "100000"), .preload = true,
                               .timeout_seconds = 4 * WAIT_SECONDS);
    assert_status(many, 0);
    ck_assert_int_lt(many->max_rss_bytes, few->max_rss_bytes + 2 * MIB);

    json_t *process = process_with_pid(final_processes(PROFILES), many->pid);
    json_t *arena = row_named(process, "arenas", "brief");
    ck_assert_int_eq(int_at(arena, "threads"), 100000);
    ck_assert_int_eq(int_at(arena, "allocations"), 200000);
    ck_assert_int_eq(int_at(arena, "allocated_bytes"), 15000000);
    ck_assert_int_eq(int_at(arena, "escaped_blocks"), 100000);
    ck_assert_int_eq(int_at(arena, "live_bytes"), 0);
    assert_tables_add_up(process);
}

TEST(storm_of_ten_thousand_signals_leaves_exact_totals)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("busy_threads"), "3"), .preload = true);
    job_await(job, "ready");
    for (int i = 0; i < 10000; i++) {
        ck_assert_int_eq(kill(job->pid, SIGUSR1), 0);
        g_usleep(50); /* or the kernel would merge nearly all of them */
    }
    assert_status(job_finish(job), 0);

    json_t *arena = row_named(final_process(PROFILES), "arenas", "busy");
    ck_assert_str_eq(job->out,
                     textf("ready\n%" PRId64 " blocks, %" PRId64 " bytes\n",
                           int_at(arena, "allocations"), int_at(arena, "allocated_bytes")));
    ck_assert_int_eq(int_at(arena, "live_bytes"), 0);

    json_t *profiles = load_processes(PROFILES "/*.json");
    ck_assert_uint_gt(json_array_size(profiles), 2);
    for (size_t i = 0; i < json_array_size(profiles); i++)
        assert_tables_add_up(json_array_get(profiles, i));
}
