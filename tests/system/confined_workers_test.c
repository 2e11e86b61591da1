/* A process that can write no file is still reported, or else the gate says that it was not. */
#include "tests/support/checks.h"

#include <stdlib.h>

/* As root in a namespace of its own, where it may change its root folder. */
#define SERVER(...) "unshare", "--map-root-user", PROGRAM("confines_workers"), __VA_ARGS__

static const struct {
    const char *sandbox;
    const char *who;
} ways[] = {
    {"root", "parent"},   {"root", "worker"},        {"filter", "parent"},
    {"filter", "worker"}, {"descriptors", "parent"}, {"descriptors", "worker"},
};

/* The jail has all that heaptally might want to write in. */
static void prepare(void)
{
    sandbox_private_shared_memory("size=256m");
    assert_status(RUN_SHELL("mkdir -p jail/dev/shm jail/var/tmp jail/tmp \"jail/$PWD\""), 0);
}

static json_t *worker_holding(json_t *processes, int64_t bytes)
{
    size_t index;
    json_t *process;
    json_array_foreach (processes, index, process) {
        if (int_at(process, "totals.allocated_bytes") == bytes)
            return process;
    }
    ck_abort_msg("no process has allocated %ld bytes", bytes);
}

TEST_EACH(run_has_each_worker_with_its_bytes, ways)
{
    prepare();
    struct job *job = JOB_RUN(.argv = ARGS(HEAPTALLY, "run", "-o", PROFILES, "--",
                                           SERVER(ways[_i].sandbox, ways[_i].who, "3", "kill")),
                              .input = "");
    assert_status(job, 0);
    json_t *processes = final_processes(PROFILES);
    int64_t parent = int_at(value_at(processes, "0"), "pid");
    for (int number = 1; number <= 3; number++) {
        json_t *worker = worker_holding(processes, number * MIB);
        ck_assert_str_eq(string_at(worker, "state"), number == 3 ? "killed" : "exited");
        ck_assert_int_eq(int_at(worker, "totals.live_bytes"), number * MIB);
        ck_assert_int_eq(int_at(worker, "ppid"), parent);
        assert_tables_add_up(worker);
    }
    ck_assert_str_eq(
        RUN_SHELL("find jail -name '*heaptally*' -path 'jail/[dv]*' -o -type f; ls " RECORDS)->out,
        "");
}

TEST_EACH(gate_sees_a_worker_over_budget, ways)
{
    prepare();
    assert_status(RUN_SHELL("echo 'peak = 2 MiB' >budget.ini"), 0);
    struct job *job = JOB_RUN(.argv = ARGS(HEAPTALLY, "check", "--budget", "budget.ini", "--",
                                           SERVER(ways[_i].sandbox, ways[_i].who, "3")),
                              .input = "");
    assert_says(job, 1, "3.00 MiB");
}

TEST_EACH(running_worker_can_be_read_and_then_recovered, ways)
{
    prepare();
    struct job *job = JOB_START(.argv = ARGS(SERVER(ways[_i].sandbox, ways[_i].who, "2", "kill")),
                                .preload = true);
    job_await(job, "ready ");
    const char *pid = captured(job_stdout(job), "ready ([0-9]+)");
    struct job *report = assert_status(RUN(HEAPTALLY, "report", "--format=json", pid), 0);
    json_t *running = value_at(parse_json(report->out), "processes.0");
    ck_assert_str_eq(string_at(running, "state"), "running");
    ck_assert_int_eq(int_at(running, "totals.live_bytes"), 2 * MIB);
    assert_status(job_finish(job), 0);
    ck_assert_str_eq(string_at(recovered_process(atoi(pid)), "state"), "killed");
}

TEST(program_in_a_new_root_prints_its_summary_and_says_where_its_figures_are)
{
    prepare();
    struct job *job = JOB_RUN(.argv = ARGS(SERVER("root", "parent", "0")), .preload = true);
    assert_contains(assert_status(job, 0)->err, "Peak heap");
    assert_contains(job->err, textf("changed its root folder; 'heaptally report %d'", job->pid));
    ck_assert_str_eq(string_at(recovered_process(job->pid), "state"), "exited");
}

TEST(gate_stops_for_workers_that_could_leave_nothing)
{
    prepare();
    assert_status(RUN_SHELL("echo 'peak = 2 MiB' >budget.ini"), 0);
    struct job *job = JOB_RUN(.argv = ARGS(HEAPTALLY, "check", "--budget", "budget.ini", "--",
                                           SERVER("no_sharing", "parent", "3")),
                              .input = "");
    assert_says(job, 3, "confines_workers was not measured in full: some processes that it forked");
}
