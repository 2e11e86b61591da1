/* A process is found by the pid that the user sees, and its record stays until it has surely ended.
 */
#include "tests/support/container.h"
#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>

#define OWN_SHARED_MEMORY "mount -t tmpfs tmpfs /dev/shm"
#define NO_PROC "mount -t tmpfs tmpfs /proc"

static json_t *process_in(struct job *job)
{
    return value_at(parse_json(assert_status(job, 0)->out), "processes.0");
}

static const char *host_pid(const struct job *job)
{
    return textf("%d", innermost_child(job));
}

static void assert_running(struct job *report)
{
    json_t *process = process_in(report);
    ck_assert_str_eq(string_at(process, "state"), "running");
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 5000);
    ck_assert_int_gt(int_at(process, "duration_ns"), 0);
    ck_assert_int_lt(int_at(process, "duration_ns"), WAIT_SECONDS * SECOND_NS);
    ck_assert_uint_eq(files_count("heaptally.*"), 0);
}

static const struct {
    const char *options;
    const char *setup;
} places[] = {
    {NEW_PIDS, "true"},
    {NEW_PIDS, OWN_SHARED_MEMORY},
    {NEW_PIDS, NO_PROC},
    {NEW_PIDS, NO_PROC " && " OWN_SHARED_MEMORY},
    {"--pid --fork", "true"},
    {"", OWN_SHARED_MEMORY},
    {"", NO_PROC},
    {"--time --fork --boottime 5000 --monotonic 7000", "true"},
    {"--time --fork --boottime -1 --monotonic -1", "true"},
    {NEW_PIDS " --time --boottime 5000 --monotonic 7000", OWN_SHARED_MEMORY},
};

TEST_EACH(host_reads_and_steers_a_process_by_the_pid_that_it_sees, places)
{
    struct job *puppet = container_puppet(places[_i].options, places[_i].setup);
    const char *pid = host_pid(puppet);
    assert_running(RUN(HEAPTALLY, "report", "--format=json", pid));
    assert_status(RUN(HEAPTALLY, "phase", pid, "load"), 0);
    puppet_do(puppet, "hold 700");
    json_t *process = process_in(RUN(HEAPTALLY, "snapshot", "-o", "-", pid));
    ck_assert_int_eq(int_at(row_named(process, "phases", "load"), "live_bytes"), 700);
    ck_assert_int_gt(int_at(process, "residency.rss_bytes"), 0);
    assert_contains(RUN(HEAPTALLY, "top", "--count=1", pid)->out, " 5700 ");
}

static const char *const readers[] = {
    "--time --fork --boottime 5000 --monotonic 7000",
    "--time --fork --boottime -1 --monotonic -1",
    NEW_PIDS,
    "--pid --fork",
};

TEST_EACH(reader_in_another_namespace_tells_the_running_from_the_killed, readers)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 5000");
    const char *report = textf(HEAPTALLY " report --format=json %d", puppet->pid);
    assert_running(job_finish(container_start(readers[_i], report)));
    job_stop(puppet, SIGKILL);
    json_t *process = process_in(job_finish(container_start(readers[_i], report)));
    ck_assert_str_eq(string_at(process, "state"), "killed");
    ck_assert_uint_eq(files_count(RECORDS), 0);
}

/* The reader has fewer capabilities than the puppet, so it may not trace it. */
TEST(process_that_proc_hides_is_not_taken_for_killed)
{
    struct job *puppet =
        container_puppet(NEW_PIDS, "mount -t proc -o hidepid=ptraceable proc /proc");
    assert_running(RUN("nsenter", "--target", host_pid(puppet), "--user", "--pid", "--mount",
                       "--wd", "--preserve-credentials", "setpriv", "--bounding-set=-all", "sh",
                       "-c", "test ! -e /proc/1 && exec " HEAPTALLY " report --format=json 1"));
    ck_assert_uint_eq(files_count(RECORDS), 1);
}

TEST(two_containers_are_told_apart_though_each_is_pid_1)
{
    struct job *first = container_puppet(NEW_PIDS, "true");
    struct job *second = container_puppet(NEW_PIDS, "true");
    puppet_do(second, "hold 1000");
    const char *list = RUN(HEAPTALLY, "top", "--plain")->out;
    assert_matches(list, textf("^ *%s running +5000 ", host_pid(first)));
    assert_matches(list, textf("^ *%s running +6000 ", host_pid(second)));

    const char *pid = host_pid(second);
    container_kill(second);
    struct job *miss = assert_status(RUN(HEAPTALLY, "report", pid), 1);
    const char *path = captured(miss->err, "heaptally report (\\S+)$");
    json_t *killed = process_in(RUN(HEAPTALLY, "report", "--format=json", path));
    ck_assert_str_eq(string_at(killed, "state"), "killed");
    ck_assert_int_eq(int_at(killed, "totals.live_bytes"), 6000);
    assert_contains(assert_status(RUN(HEAPTALLY, "report", "/dev/shm"), 1)->err, "no record");
    ck_assert_uint_eq(files_count(RECORDS), 1);
}

TEST(container_with_no_proc_leaves_the_record_of_its_namesake_alone)
{
    struct job *first = container_puppet(NEW_PIDS, NO_PROC);
    job_finish(container_puppet(NEW_PIDS, NO_PROC));
    assert_running(RUN(HEAPTALLY, "report", "--format=json", host_pid(first)));
}

TEST(containers_paths_are_read_inside_it_and_not_written_on_the_host)
{
    file_put("root/.keep", "");
    struct job *puppet = container_puppet(
        NEW_PIDS, "mount -t tmpfs tmpfs root && cp $PUPPET root && PUPPET=$PWD/root/puppet && "
                  "HEAPTALLY_OUTPUT=$PWD/root/out");
    assert_status(RUN(HEAPTALLY, "snapshot", host_pid(puppet)), 0);
    json_t *process = value_at(load_processes("puppet.1.snapshot-1.json"), "0");
    ck_assert_str_eq(string_at(process, "sites.0.frames.0.function"), "hold");

    container_kill(puppet);
    assert_status(RUN_SHELL("mkdir -p image$PWD/root && cp " PROGRAM("puppet") " image$PWD/root"),
                  0);
    process = process_in(JOB_RUN(.argv = ARGS(HEAPTALLY, "report", "--format=json", "1"),
                                 .env = ARGS("HEAPTALLY_DEBUG_PATH=image")));
    ck_assert_str_eq(string_at(process, "sites.0.frames.0.function"), "hold");
    ck_assert(file_exists("heaptally.puppet.1/puppet.1.json"));
    ck_assert(!file_exists("root/out"));
}

static const char *const confinements[] = {NEW_PIDS, "--time --fork --boottime 5000",
                                           "--mount sh -c '" NO_PROC "; $0; exit'"};

TEST_EACH(run_saves_a_process_that_is_killed_in_a_namespace, confinements)
{
    struct job *run =
        container_start("", textf("exec " HEAPTALLY " run -o " PROFILES " -- unshare %s $PUPPET",
                                  confinements[_i]));
    puppet_do(run, "hold 5000");
    assert_lacks(container_kill(run)->err, "still running");
    json_t *process = find_row(final_processes(PROFILES), "program", "puppet");
    ck_assert_str_eq(string_at(process, "state"), "killed");
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 5000);
    ck_assert_uint_eq(files_count(RECORDS), 0);
}

/* The launcher must have come across the sandbox before that ends. */
TEST(run_saves_a_process_that_is_killed_with_shared_memory_of_its_own)
{
    struct job *run =
        container_start("", "exec " HEAPTALLY " run -o " PROFILES " -- unshare --mount " NEW_PIDS
                            " sh -c '" OWN_SHARED_MEMORY "; $PUPPET; exit'");
    puppet_do(run, "hold 5000");
    const char *held =
        textf("stat -L -c %%d /proc/%d/fd/* | grep -x $(stat -c %%d /proc/%s/root/dev/shm)",
              run->pid, host_pid(run));
    WAIT_UNTIL(RUN_SHELL(held)->status == 0);
    container_kill(run);
    json_t *process = find_row(final_processes(PROFILES), "program", "puppet");
    ck_assert_str_eq(string_at(process, "state"), "killed");
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 5000);
}

TEST(run_names_a_dropped_preload_though_the_next_container_has_that_pid_and_leaves_nothing)
{
    struct job *run = container_start("", "exec " HEAPTALLY " run -- sh -c 'unshare " NEW_PIDS
                                          " env -i /bin/true; unshare " NEW_PIDS " /bin/echo'");
    assert_contains(job_finish(run)->err, "/bin/true was not measured");
    ck_assert_uint_eq(files_count(RECORDS), 0);
}

TEST(run_names_a_static_program_though_the_next_container_has_that_pid)
{
    struct job *run =
        container_start("", "exec " HEAPTALLY " run -- sh -c 'unshare " NEW_PIDS
                            " env " PROGRAM("bare_static") "; unshare " NEW_PIDS " /bin/echo'");
    assert_contains(job_finish(run)->err, "bare_static was not measured");
}

TEST(folder_of_records_is_recovered_past_those_that_cannot_be_read)
{
    struct job *puppets[3];
    for (size_t i = 0; i < COUNT_OF(puppets); i++)
        puppets[i] = puppet_start(NULL);
    for (size_t i = 0; i < COUNT_OF(puppets); i++)
        job_stop(puppets[i], SIGKILL);
    assert_status(RUN_SHELL(textf("truncate -s 0 /dev/shm/*/%d.*; truncate -s 100 /dev/shm/*/%d.*",
                                  puppets[0]->pid, puppets[1]->pid)),
                  0);
    struct job *report = RUN(HEAPTALLY, "report", "--format=json", "/dev/shm");
    ck_assert_int_eq(int_at(process_in(report), "pid"), puppets[2]->pid);
    assert_contains(report->err, textf("the record of %d is damaged", puppets[1]->pid));
}

static const char *const quiet_commands[] = {"exec \"$0\"", "\"$0\"; true"};

TEST_EACH(process_killed_long_after_its_last_heap_call_has_its_time_and_rss, quiet_commands)
{
    RUN(HEAPTALLY, "run", "-o", PROFILES, "--", "sh", "-c", quiet_commands[_i],
        PROGRAM("grows_quietly"));
    json_t *process = find_row(final_processes(PROFILES), "program", "grows_quietly");
    ck_assert_int_ge(int_at(process, "duration_ns"), 300 * MILLISECOND_NS);
    ck_assert_int_eq(int_at(process, "timeline.-1.time_ns"), int_at(process, "duration_ns"));
    ck_assert_int_ge(int_at(process, "memory.max_rss_bytes"), 48 * MIB);
    ck_assert(json_is_false(value_at(process, "end_unseen")));
}

TEST(command_that_is_killed_as_it_grows_has_the_kernels_max_rss)
{
    RUN(HEAPTALLY, "run", "-o", PROFILES, "--", PROGRAM("grows_quietly"), "at once");
    ck_assert_int_ge(int_at(final_process(PROFILES), "memory.max_rss_bytes"), 47 * MIB);
}

TEST(time_and_rss_are_lower_bounds_where_nobody_saw_the_end)
{
    struct job *job = RUN_PRELOADED(PROGRAM("grows_quietly"), "at once");
    const char *text = assert_status(RUN(HEAPTALLY, "report", pid_text(job)), 0)->out;
    assert_matches(text, "killed or crashed after \\S+ \\S+ or\\s+more");
    assert_matches(text, "max\\s+RSS\\s+or\\s+more");
}
