#include "tests/support/puppet.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define SNAPSHOT(...) assert_status(RUN(HEAPTALLY, "snapshot", __VA_ARGS__), 0)
#define PHASE(...) assert_status(RUN(HEAPTALLY, "phase", __VA_ARGS__), 0)

static json_t *snapshot_of(const struct job *job)
{
    return value_at(parse_json(SNAPSHOT("-o", "-", pid_text(job))->out), "processes.0");
}

static int64_t live_in_phase(json_t *process, const char *phase)
{
    return int_at(row_named(process, "phases", phase), "live_bytes");
}

static void assert_epochs_reconcile(json_t *process)
{
    json_t *epochs = value_at(process, "epochs");
    int64_t level = 0;
    int64_t time_ns = 0;
    for (size_t i = 0; i < json_array_size(epochs); i++) {
        json_t *epoch = json_array_get(epochs, i);
        ck_assert_int_eq(int_at(epoch, "before_bytes"), level);
        ck_assert_int_eq(int_at(epoch, "start_ns"), time_ns);
        ck_assert_int_ge(int_at(epoch, "allocated_bytes"), 0);
        ck_assert_int_ge(int_at(epoch, "freed_bytes"), 0);
        ck_assert_int_ge(int_at(epoch, "end_ns"), time_ns);
        level += int_at(epoch, "allocated_bytes") - int_at(epoch, "freed_bytes");
        time_ns = int_at(epoch, "end_ns");
        ck_assert_int_eq(int_at(epoch, "after_bytes"), level);
        ck_assert_int_ge(int_at(epoch, "peak_bytes"), larger(level, int_at(epoch, "before_bytes")));
    }
    json_t *totals = value_at(process, "totals");
    ck_assert_int_eq(level, int_at(totals, "live_bytes"));
    ck_assert_int_eq(sum_of(epochs, "kept_bytes"), level);
    ck_assert_int_eq(sum_of(epochs, "kept_blocks"), int_at(totals, "live_blocks"));
    for (const char *const *key = ARGS("allocations", "allocated_bytes", "frees"); *key; key++)
        ck_assert_int_eq(sum_of(epochs, *key), int_at(totals, *key));
}

TEST(a_snapshot_of_an_idle_process_is_numbered_labelled_and_has_symbols)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_STACKS=all"));
    puppet_do(puppet, "hoard 3145728");
    struct job *command = SNAPSHOT("--label=warm", pid_text(puppet));
    assert_matches(command->out,
                   textf("\\A/.*/profiles/puppet.%d.snapshot-1.json\n\\z", puppet->pid));
    assert_matches(command->err, "^Change +\\+3.00 MiB in the .* since the start");
    json_t *snapshot = await_snapshot(PROFILES, puppet->pid, 1);
    ck_assert_str_eq(string_at(snapshot, "label"), "warm");
    ck_assert_str_eq(string_at(snapshot, "state"), "running");
    ck_assert_int_eq(int_at(snapshot, "totals.live_bytes"), 3 * MIB);
    ck_assert_str_eq(string_at(snapshot, "sites.0.frames.0.function"), "hoard");
    ck_assert_str_eq(job_stderr(puppet), "");
}

TEST(a_stopped_process_can_be_given_a_phase_and_snapshotted)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 100");
    kill(puppet->pid, SIGSTOP);
    waitpid(puppet->pid, NULL, WUNTRACED);
    PHASE(pid_text(puppet), "thawed");
    json_t *snapshot = snapshot_of(puppet);
    ck_assert_int_eq(int_at(snapshot, "totals.live_bytes"), 100);
    ck_assert_str_eq(string_at(snapshot, "current_phase"), "thawed");
    kill(puppet->pid, SIGCONT);
    puppet_do(puppet, "hold 20");
    job_finish(puppet);
    ck_assert_int_eq(live_in_phase(final_process(PROFILES), "thawed"), 20);
    ck_assert_int_eq(int_at(final_process(PROFILES), "epochs.1.kept_bytes"), 20);
}

TEST(a_program_with_its_own_use_for_sigusr1_is_sent_no_signal)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "catch; hold 100");
    ck_assert_int_eq(int_at(snapshot_of(puppet), "totals.live_bytes"), 100);
    assert_lacks(job_finish(puppet)->out, "SIGUSR1");
}

TEST(snapshots_from_inside_outside_and_a_signal_share_one_numbering)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 1000; snapshot inside; hold 200");
    SNAPSHOT("-q", "-l", "outside", pid_text(puppet));
    puppet_do(puppet, "drop 1; hold 30; hold 9000; drop 1");
    kill(puppet->pid, SIGUSR1);
    job_await(puppet, "snapshot-3.json");
    assert_matches(job_stderr(puppet),
                   "snapshot 3 .*\n\nChange +-170 B in the .* since snapshot 2: ");
    job_finish(puppet);
    ck_assert_uint_eq(files_count(PROFILES "/*.snapshot-[123].json"), 3);

    json_t *process = final_process(PROFILES);
    assert_epochs_reconcile(process);
    const struct {
        const char *label;
        int64_t peak_bytes;
        int64_t kept_bytes;
        bool paused;
    } expected[] = {{"inside", 1000, 1000, true},
                    {"outside", 1200, 0, false},
                    {NULL, 10030, 30, true},
                    {"", 1030, 0, false}};
    ck_assert_uint_eq(json_array_size(value_at(process, "epochs")), COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        json_t *epoch = value_at(process, textf("epochs.%zu", i));
        ck_assert_int_eq(int_at(epoch, "number"), (int64_t)i + 1);
        ck_assert(!expected[i].label || strcmp(string_at(epoch, "label"), expected[i].label) == 0);
        ck_assert_int_eq(int_at(epoch, "peak_bytes"), expected[i].peak_bytes);
        ck_assert_int_eq(int_at(epoch, "kept_bytes"), expected[i].kept_bytes);
        ck_assert_int_eq(int_at(epoch, "pause_ns") > 0, expected[i].paused);
    }
}

TEST(epochs_reconcile_under_threaded_load)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_QUIET=1"));
    puppet_do(puppet, "churn");
    for (int round = 1; round <= 5; round++) {
        puppet_do(puppet, "snapshot");
        assert_epochs_reconcile(await_snapshot(PROFILES, puppet->pid, 2 * round - 1));
        PHASE(pid_text(puppet), textf("round %d", round));
        json_t *snapshot = snapshot_of(puppet);
        ck_assert_int_eq(int_at(snapshot, "snapshot"), 2 * round);
        assert_epochs_reconcile(snapshot);
    }
    puppet_do(puppet, "rest");
    job_finish(puppet);
    json_t *process = final_process(PROFILES);
    assert_epochs_reconcile(process);
    assert_tables_add_up(process);
    ck_assert_int_gt(int_at(process, "totals.frees"), 0);
}

TEST(old_epochs_merge_and_still_add_up)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_QUIET=1", "HEAPTALLY_KEEP_SNAPSHOTS=2"));
    for (int i = 0; i < 70; i++)
        puppet_do(puppet, "hold 10; snapshot");
    job_finish(puppet);
    json_t *process = final_process(PROFILES);
    assert_epochs_reconcile(process);
    ck_assert_int_eq(int_at(process, "epochs.0.number"), 7);
    ck_assert_int_eq(int_at(process, "epochs.0.kept_bytes"), 70);
    ck_assert_int_eq(int_at(process, "epochs.-2.kept_bytes"), 10);
    ck_assert_uint_eq(files_count(PROFILES "/*.snapshot-*"), 2);
}

TEST(a_series_on_an_idle_process_keeps_only_the_newest_files)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "hold 100");
    struct job *series =
        SNAPSHOT("-i", "10ms", "-n", "20", "-k", "3", "-o", "series", pid_text(puppet));
    ck_assert_int_eq(count_occurrences(series->out, "\n"), 20);
    ck_assert_uint_eq(files_count("series/*"), 3);
    for (int number = 18; number <= 20; number++)
        assert_epochs_reconcile(await_snapshot("series", puppet->pid, number));
    puppet_do(puppet, "hold 5");
    job_finish(puppet);
    json_t *process = final_process(PROFILES);
    assert_epochs_reconcile(process);
    ck_assert_int_eq(int_at(process, "epochs.0.kept_bytes"), 100);
    ck_assert_int_eq(int_at(process, "epochs.-1.number"), 21);
    ck_assert_int_eq(int_at(process, "epochs.-1.kept_bytes"), 5);
}

TEST(the_processs_own_bound_on_files_is_the_default)
{
    struct job *puppet = puppet_start(ARGS("HEAPTALLY_KEEP_SNAPSHOTS=2"));
    SNAPSHOT("--interval=0.01", "--count=4", pid_text(puppet));
    ck_assert_uint_eq(files_count(PROFILES "/*"), 2);
}

TEST(a_series_ends_as_soon_as_the_process_does)
{
    struct job *puppet = puppet_start(NULL);
    struct job *series =
        JOB_START(.argv = ARGS(HEAPTALLY, "snapshot", "-i", "1h", pid_text(puppet)));
    job_await(series, "snapshot-1.json");
    job_finish(puppet);
    assert_contains(assert_status(job_finish(series), 0)->err, "has ended");
}

TEST(a_named_file_is_private_and_a_named_folder_gets_numbered_files)
{
    struct job *puppet = puppet_start(NULL);
    ck_assert_str_eq(SNAPSHOT("-o", "now.json", pid_text(puppet))->out, "now.json\n");
    struct stat file;
    ck_assert(stat("now.json", &file) == 0 && (file.st_mode & 0777) == 0600);
    SNAPSHOT("-o", "kept/", pid_text(puppet));
    await_snapshot("kept", puppet->pid, 2);
    ck_assert(!file_exists(PROFILES));
    struct job *astray = RUN(HEAPTALLY, "snapshot", "-o", "no/such.json", pid_text(puppet));
    assert_contains(assert_status(astray, 1)->err, "cannot write no/such.json");
}

TEST(stdout_under_any_name_gets_the_profile_alone)
{
    const char *pid = pid_text(puppet_start(NULL));
    struct job *command = SNAPSHOT("-o", "/dev/fd/1", pid);
    ck_assert_int_eq(int_at(parse_json(command->out), "processes.0.snapshot"), 1);
    ck_assert_str_eq(command->err, "");
    assert_contains(
        RUN_SHELL(textf("'%s' snapshot -o /dev/null %s >/dev/null", HEAPTALLY, pid))->err,
        "snapshot 2");
}

TEST(phases_from_outside_follow_each_other_and_leave_the_programs_own_alone)
{
    struct job *puppet = puppet_start(NULL);
    puppet_do(puppet, "@hold 1; phase serve; hold 1");
    PHASE(pid_text(puppet), "warm-up");
    puppet_do(puppet, "hold 20; @hold 20");
    PHASE(pid_text(puppet), "peak \"load\"\n");
    puppet_do(puppet, "hold 300; phase inner; hold 4000; end phase; hold 300");
    PHASE("--end", pid_text(puppet));
    puppet_do(puppet, "hold 1");
    job_finish(puppet);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(live_in_phase(process, "serve"), 2);
    ck_assert_int_eq(live_in_phase(process, "warm-up"), 40);
    ck_assert_int_eq(live_in_phase(process, "peak \"load\"\n"), 600);
    ck_assert_int_eq(live_in_phase(process, "inner"), 4000);
}

TEST(of_many_phases_given_to_an_idle_process_the_last_holds)
{
    struct job *puppet = puppet_start(NULL);
    for (int step = 1; step <= 12; step++)
        PHASE(pid_text(puppet), textf("step %d", step));
    puppet_do(puppet, "hold 10");
    ck_assert_int_eq(live_in_phase(snapshot_of(puppet), "step 12"), 10);
}
