/* Every other suite trusts these helpers to see what really happened. */
#include "tests/support/test.h"

#include <signal.h>

TEST(job_reports_both_streams_and_the_status)
{
    struct job *job = JOB_RUN(.argv = ARGS("sh", "-c", "cat; echo $WORD >&2; exit 3"),
                              .input = "in", .env = ARGS("WORD=a=b"));
    assert_status(job, 3);
    ck_assert_str_eq(job->out, "in");
    ck_assert_str_eq(job->err, "a=b\n");
}

TEST(clean_environment_holds_only_what_was_asked_for)
{
    struct job *job = JOB_RUN(.argv = ARGS("env"), .clean_env = true, .env = ARGS("A=1"));
    ck_assert_str_eq(job->out, "A=1\n");
}

TEST(background_job_answers_and_is_stopped_by_a_signal)
{
    struct job *cat = JOB_START(.argv = ARGS("cat"));
    job_send(cat, "ready");
    job_await(cat, "ready");
    ck_assert(!pid_has_ended(cat->pid));
    ck_assert_int_eq(job_stop(cat, SIGINT)->signal, SIGINT);
    ck_assert(pid_has_ended(cat->pid));
}

TEST(private_shared_memory_starts_empty)
{
    sandbox_private_shared_memory("size=1m");
    ck_assert_str_eq(RUN("ls", "-A", "/dev/shm")->out, "");
}

TEST(final_profiles_come_in_order_of_start_without_snapshots)
{
    file_put("out/a.2.json", "{\"processes\": [{\"pid\": 2, \"start_unix_ns\": 20}]}");
    file_put("out/b.1.json", "{\"processes\": [{\"pid\": 1, \"start_unix_ns\": 10}]}");
    file_put("out/b.1.snapshot-1.json", "{\"processes\": [{\"pid\": 1}]}");
    json_t *processes = final_processes("out");
    ck_assert_int_eq(sum_of(processes, "pid"), 3);
    ck_assert_int_eq(int_at(processes, "0.pid"), 1);
    ck_assert_int_eq(int_at(processes, "-1.pid"), 2);
}
