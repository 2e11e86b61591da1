/* What passes a check, what fails it, and what is not judged at all. */
#include "tests/support/checks.h"

#include <signal.h>

TEST(an_unchanged_program_writes_the_same_baseline_anywhere)
{
    assert_status(COMPARE("--update", ACTS, "phase", "load", "keep", "100000"), 0);
    assert_contains(file_text(BASELINE), "[phase \"load\"]\npeak_bytes = 100000\nallocations = 1\n"
                                         "allocated_bytes = 100000\nlive_bytes = 100000\n"
                                         "\"keep_block\" = 100000 1 100000 100000\n");
    assert_lacks(file_text(BASELINE), "/");
    assert_status(RUN_SHELL("mkdir elsewhere && cp " ACTS " elsewhere"), 0);
    JOB_RUN(.argv = ARGS(HEAPTALLY, "check", "--baseline", BASELINE, "--update", "./acts_out",
                         "phase", "load", "keep", "100000"),
            .folder = "elsewhere", .clean_env = true);
    ck_assert_str_eq(file_text("elsewhere/" BASELINE), file_text(BASELINE));
    assert_says(RECORD(ACTS, "phase", "load", "keep", "100000"), 0, "is as recorded in app.heap");
    ck_assert_uint_eq(files_count("heaptally.*"), 0);
}

TEST(a_failure_keeps_its_profile_and_its_printed_command_accepts_it)
{
    RECORD(ACTS, "phase", "it's $big", "keep", "1000000");
    struct job *job = COMPARE("--", ACTS, "phase", "it's $big", "keep", "1100000");
    assert_says(job, 1, "failed the check: 7 findings in 1 run");
    assert_says(job, 1, "peak 977 KiB 1.05 MiB +10.0% 986 KiB FAIL");
    assert_matches(prose_of(job), "\\+97.7 KiB allocated in keep_block \\(acts_out.c:\\d+\\)");
    json_t *kept = final_process(captured(job->err, "^Next +heaptally report (.*)$"));
    ck_assert_int_eq(int_at(kept, "totals.peak_bytes"), 1100000);
    ck_assert_str_eq(string_at(kept, "sites.0.frames.0.function"), "keep_block");
    assert_status(RUN_SHELL(captured(job->err, "^Accept +(.*)$")), 0);
    assert_status(COMPARE(ACTS, "phase", "it's $big", "keep", "1100000"), 0);
}

TEST(memory_kept_from_earlier_does_not_dilute_a_phase)
{
    RECORD(ACTS, "keep", "50000000", "phase", "work", "spike", "1000000");
    struct job *job = COMPARE(ACTS, "keep", "50000000", "phase", "work", "spike", "1030000");
    assert_says(job, 1,
                "phase \"work\" Baseline Now Change Limit peak rise 977 KiB 0.98 MiB +3.0%");
    assert_lacks(job->err, "the command");
}

TEST(a_task_is_gated_by_name_and_blamed_on_what_grew)
{
    RECORD(ACTS, "spike", "90000000", "task", "get", "keep", "100000", "task", "put");
    struct job *job = COMPARE("--tolerance=live=1M", ACTS, "spike", "90000000", "task", "get",
                              "keep", "200000", "task", "put");
    assert_says(job, 1, "task \"get\" Baseline Now Change Limit peak rise 97.7 KiB 195 KiB +100%");
    assert_says(job, 1, "+97.7 KiB allocated in keep_block");
    assert_lacks(job->err, "task \"put\"");
}

TEST(a_tree_has_its_largest_peak_and_no_inherited_bytes)
{
    RECORD(ACTS, "keep", "3000000", "fork", "2000000", "fork", "1000000");
    assert_contains(file_text(BASELINE), "[command]\npeak_bytes = 3000000\nallocations = 3\n"
                                         "allocated_bytes = 6000000\nlive_bytes = 6000000\n");
    assert_lacks(file_text(BASELINE), "inherited");
}

TEST(a_small_program_in_a_tree_is_gated_by_itself)
{
    static const char script[] = "\"$0\" spike 90000000; ./helper spike $1; exit";
    assert_status(RUN("cp", ACTS, "helper"), 0);
    RECORD("sh", "-c", script, ACTS, "100000");
    assert_says(COMPARE("sh", "-c", script, ACTS, "200000"), 1, "program \"helper\" Baseline");
    assert_says(COMPARE(ACTS, "spike", "90000000"), 1, "program \"helper\" vanished");
}

TEST(a_process_under_another_host_name_is_gated)
{
    RECORD("unshare", "--map-root-user", "--uts", "sh", "-c",
           "hostname box; \"$0\" keep 1; :", ACTS);
    assert_contains(file_text(BASELINE), "[program \"acts_out\"]");
}

TEST(a_renamed_phase_fails_under_both_names)
{
    RECORD(ACTS, "phase", "old");
    struct job *job = COMPARE(ACTS, "phase", "new");
    assert_says(job, 1, "phase \"new\" appeared");
    assert_says(job, 1, "phase \"old\" vanished");
}

TEST(an_improvement_passes_and_suggests_a_tighter_baseline)
{
    RECORD(ACTS, "spike", "1000000");
    struct job *job = COMPARE(ACTS, "spike", "500000");
    assert_says(job, 0, "the command: peak went from 977 KiB to 488 KiB (-50.0%)");
    assert_matches(job->err, "^Tighten .* check --update --baseline");
    ck_assert_str_eq(COMPARE("--quiet", ACTS, "spike", "500000")->err, "");
}

static struct job *overlapping(const char *runs, const char *option)
{
    file_put("turns", runs);
    return COMPARE(option, ACTS, "overlap", "turns", "phase", "late");
}

TEST(noise_earns_more_runs_and_its_reach_is_stated)
{
    struct job *job =
        overlapping("n\nn\ny\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\nn\n", "--update");
    assert_says(job, 0, "from 20 runs");
    assert_says(job, 0,
                "the command: peak varies from 977 KiB to 1.91 MiB, so only growth beyond "
                "+150% is sure to be caught");
    assert_contains(file_text(BASELINE), "[command]\npeak_bytes = 1000000..2000000\n");
}

TEST(a_noisy_regression_must_be_seen_in_every_run)
{
    file_put("turns", "n\nn\n");
    RECORD(ACTS, "overlap", "turns", "phase", "late");
    assert_says(overlapping("y\nn\n", "--runs=3"), 1, "in 1 run");
    assert_status(RUN("sed", "-i", "/^peak_bytes/s/= 1000000$/= 900000..1000000/", BASELINE), 0);
    assert_says(overlapping("y\ny\nn\n", "--runs=3"), 0, "in 3 runs");
    assert_says(overlapping("y\ny\ny\n", "--runs=3"), 1, "in 3 runs");
}

TEST(a_run_that_does_nothing_the_second_time_needs_preparing)
{
    static const char script[] = "test -e made || \"$0\" keep 1000000; : >made";
    struct job *job = COMPARE("--update", "sh", "-c", script, ACTS);
    assert_says(job, 3,
                "program \"acts_out\" was in run 1 but not in run 2. Undo each run with "
                "--prepare COMMAND");
    ck_assert(!file_exists(BASELINE));
    RECORD("--prepare=rm made", "sh", "-c", script, ACTS);
    assert_says(COMPARE("--prepare=false", "true"), 3, "the --prepare command failed");
}

TEST(each_run_reads_an_input_file_from_its_start)
{
    file_put("input", "words\n");
    struct job *job = RUN_SHELL(HEAPTALLY " check --baseline b --update --runs 3 cat <input");
    ck_assert_str_eq(assert_status(job, 0)->out, "words\nwords\nwords\n");
}

TEST(a_clean_environment_makes_a_shell_the_same_everywhere)
{
    static const char crowded[] = "for i in $(seq 200); do export V$i=1; done; " HEAPTALLY
                                  " check --baseline " BASELINE " $0 -- sh -c 'exit 0'";
    RECORD("--clean-env", "sh", "-c", "exit 0");
    assert_status(RUN("sh", "-c", crowded, "--clean-env"), 0);
    assert_says(RUN("sh", "-c", crowded, ""), 1, "record with --clean-env");
}

TEST(a_budget_holds_to_the_byte_with_or_without_a_baseline)
{
    file_put("heap.ini", "[Phase WORK]\npeak = 1M\n");
    assert_status(CHECK("--budget=heap.ini", ACTS, "phase", "work", "spike", "1048576"), 0);
    struct job *job = CHECK("--budget=heap.ini", ACTS, "phase", "work", "spike", "1048577");
    assert_says(job, 1, "Largest 1.00 MiB allocated in spike (acts_out.c:");
    assert_lacks(job->err, "Accept");
    RECORD(ACTS, "phase", "work", "spike", "1048577");
    assert_status(COMPARE("--budget=heap.ini", ACTS, "phase", "work", "spike", "1048577"), 1);
    assert_says(CHECK("--budget=heap.ini", ACTS, "phase", "works"), 2,
                "heap.ini: line 1: phase \"WORK\" never ran");
}

TEST(a_run_over_budget_is_not_recorded_nor_offered_for_that)
{
    file_put("heap.ini", "allocations = 0\n");
    assert_says(COMPARE("--update", "--budget=heap.ini", ACTS, "keep", "1"), 1, "is not recorded");
    ck_assert(!file_exists(BASELINE));
    RECORD(ACTS);
    struct job *job = COMPARE("--budget=heap.ini", ACTS, "keep", "99999");
    assert_lacks(assert_status(job, 1)->err, "Accept");
}

static const struct {
    const char *script;
    const char *cause;
} blind_spots[] = {
    {"exit 7", "sh exited with status 7"},
    {"kill -KILL $$", "sh was killed by SIGKILL"},
    {"(" PROGRAM("bare_static") "); exit 0", "bare_static was not measured: it is statically"},
    {PROGRAM("bare_static") "; exit 0", "bare_static was not measured: it is statically"},
    {"echo 'all:;-" PROGRAM("bare_static") "' | make -f -", "bare_static was not measured"},
    {"LD_PRELOAD= cat /dev/null; exit 0", "cat was not measured"},
    {"env -i true; exit 0", "true was not measured: it was started without LD_PRELOAD"},
    {"mkfifo up; sh -c 'echo >up; sleep 60; exit' & read x <up", "was still running"},
};

TEST_EACH(what_was_not_measured_never_passes, blind_spots)
{
    file_put("heap.ini", "peak = 1G\n");
    assert_says(CHECK("--budget=heap.ini", "sh", "-c", blind_spots[_i].script), 3,
                blind_spots[_i].cause);
}

#define PUPPET_FED(script) "printf '" script "' | " PROGRAM("puppet")

TEST(a_task_that_is_open_at_exit_is_gated)
{
    file_put("heap.ini", "[task load]\npeak = 1M\n");
    assert_says(CHECK("--budget=heap.ini", "sh", "-c",
                      PUPPET_FED("task load\\nend task\\ntask load\\nhold 2000000\\nexit 0\\n")),
                1, "peak rise, budget 1.91 MiB");
}

TEST(a_limited_name_that_may_have_gone_under_other_is_no_pass)
{
    const char *script = PUPPET_FED("phase load\\n") ";" PUPPET_FED("names 1100\\nphase load\\n");
    file_put("heap.ini", "[phase load]\npeak = 1M\n");
    assert_says(CHECK("--budget=heap.ini", "sh", "-c", script), 3,
                "phase \"load\" cannot be told apart in puppet");
    file_put("heap.ini", "[phase main]\npeak = 1M\n");
    assert_status(CHECK("--budget=heap.ini", "sh", "-c", script), 0);
}

TEST(a_program_can_be_ignored_but_not_all_of_them)
{
    RECORD("--ignore=bare_*", "sh", "-c", PROGRAM("bare_static") "; exit 0");
    assert_says(COMPARE("--ignore=*", "true"), 3, "nothing was measured");
    assert_says(COMPARE("./absent"), 3, "cannot run ./absent");
}

TEST(a_cancelled_check_does_not_pass)
{
    file_put("heap.ini", "peak = 1G\n");
    struct job *job = JOB_START(.argv = ARGS(HEAPTALLY, "check", "--budget=heap.ini", "sh", "-c",
                                             "trap 'exit 0' TERM; echo ready; read x"));
    job_await(job, "ready");
    kill(job->pid, SIGTERM);
    WAIT_UNTIL(pid_has_ended(job->pid));
    assert_says(job_finish(job), 3, "interrupted");
}

TEST(a_wrong_call_runs_nothing_and_harms_no_file)
{
    file_put("notes", "precious\n");
    assert_says(COMPARE("touch", "ran"), 2,
                "there is no baseline app.heap; record it with --update");
    assert_says(CHECK("touch", "ran"), 2, "there is nothing to check");
    assert_says(CHECK("--update", "--budget=notes", "touch", "ran"), 2,
                "--update needs --baseline");
    assert_says(CHECK("--budget=notes", "touch", "ran"), 2, "notes: line 1: 'precious' is not");
    assert_says(CHECK("--budget=.", "touch", "ran"), 2, "cannot read .: Is a directory");
    assert_says(CHECK("--budget=/dev/zero", "touch", "ran"), 2, "larger than 4.00 MiB");
    assert_says(COMPARE("--tolerance=5", "touch", "ran"), 2, "'5' needs a % sign");
    assert_says(CHECK("--baseline=no/b", "--update", "touch", "ran"), 2, "cannot write no/b");
    assert_says(CHECK("--baseline=notes", "--update", "touch", "ran"), 2, "not be overwritten");
    ck_assert_str_eq(file_text("notes"), "precious\n");
    ck_assert(!file_exists("ran"));
}

TEST(updating_resolves_a_merge_conflict)
{
    RECORD(ACTS);
    const char *clean = file_text(BASELINE);
    file_put(BASELINE, textf("<<<<<<< ours\n%s=======\n%s>>>>>>> theirs\n", clean, clean));
    assert_says(COMPARE(ACTS), 2, "line 1: a merge conflict is not resolved; --update records it");
    RECORD(ACTS);
    ck_assert_str_eq(file_text(BASELINE), clean);
}

TEST(run_also_names_a_spawned_program_that_was_not_measured)
{
    sandbox_private_shared_memory("size=64m");
    file_put("Makefile", "all:\n\t-" PROGRAM("bare_static") "\n\t" ACTS "\n");
    struct job *job = assert_status(RUN(HEAPTALLY, "run", "make"), 0);
    assert_contains(job->err, "bare_static was not measured: it is statically linked");
    ck_assert_int_eq(count_occurrences(job->err, "not measured"), 1);
    ck_assert_uint_eq(files_count("/dev/shm/heaptally-*/.awaited*"), 0);
}
