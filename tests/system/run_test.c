#include "report/launch/obstacle.h"
#include "tests/support/test.h"

#include <pty.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD PROGRAM("hold_then")
#define RUN_ARGS(...) ARGS(HEAPTALLY, "run", "-o", PROFILES, "--", __VA_ARGS__)
#define MEASURE(...) JOB_RUN(.argv = RUN_ARGS(__VA_ARGS__))

TEST(input_output_and_status_pass_through)
{
    struct job *job =
        JOB_RUN(.argv = RUN_ARGS("sh", "-c", "read x; echo $x$x; exit 7"), .input = "ab\n");
    ck_assert_str_eq(assert_status(job, 7)->out, "abab\n");
    ck_assert_int_eq(count_occurrences(job->err, "Peak heap"), 1);
    assert_contains(job->err, "exited with status 7");
}

TEST(the_default_folder_is_named_for_the_command_and_its_profile_has_names)
{
    struct job *job = RUN(HEAPTALLY, "run", "--stacks=all", HOLD, "1048576", "exit");
    const char *folder = textf("heaptally.hold_then.%s", captured(job->err, "\\(pid (\\d+)\\)"));
    assert_contains(job->err, "Peak heap  1.00 MiB in 1 block,");
    assert_matches(job->err, "1.00 MiB +100% +main +hold_then.c:");
    assert_contains(job->err, textf("heaptally report %s\n", folder));
    ck_assert_str_eq(string_at(final_process(folder), "sites.0.frames.0.function"), "main");
}

TEST(a_true_zero_says_that_it_was_measured)
{
    assert_contains(MEASURE("true")->err, "Peak heap  0 B: it was measured, and allocated nothing");
}

TEST(a_profile_that_the_command_could_not_save_is_saved_for_it)
{
    const char *script = "rmdir 'profiles'; open F, '>profiles'; system @ARGV; unlink 'profiles'";
    struct job *job = MEASURE("perl", "-e", script, HOLD, "4194304", "exit");
    assert_contains(job->err, "Peak heap  4.00 MiB in hold_then");
    ck_assert_int_eq(int_at(load_processes(PROFILES "/hold_then.*.json"), "0.exit_status"), 3);
}

TEST(quiet_prints_nothing_but_still_saves)
{
    ck_assert_str_eq(RUN(HEAPTALLY, "run", "-qo", PROFILES, HOLD, "9", "kill")->err, "");
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), 9);
}

static const struct {
    const char *ending;
    int signal;
    const char *words;
} deaths[] = {{"kill", SIGKILL, "was killed by SIGKILL"},
              {"abort", SIGABRT, "was killed by SIGABRT"}};

TEST_EACH(a_killed_command_is_reported_and_run_dies_the_same_way, deaths)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job = MEASURE(HOLD, "5000000", deaths[_i].ending);
    ck_assert_int_eq(job->signal, deaths[_i].signal);
    assert_contains(job->err, deaths[_i].words);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"), 5000000);
    ck_assert_int_eq(int_at(process, "signal"), deaths[_i].signal);
    ck_assert_uint_eq(files_count("/dev/shm/heaptally-*/*"), 0);
}

TEST(a_tree_is_ranked_with_its_killed_member)
{
    struct job *job = MEASURE("sh", "-c", "\"$0\" 2097152 exit; \"$0\" 4194304 kill; exit 0", HOLD);
    assert_matches(assert_status(job, 0)->err, "exited with status 0; 3 processes");
    assert_contains(job->err, "Peak heap  4.00 MiB in hold_then");
    assert_matches(job->err, "^Killed +hold_then \\(pid \\d+\\) ended with 4.00 MiB live");
    assert_matches(job->err, "^hold_then +2 +4.00 MiB .* 2 +6.00 MiB$");
}

TEST(other_runs_in_the_same_folder_are_left_out)
{
    MEASURE(HOLD, "8388608", "exit");
    struct job *waiting = JOB_START(.argv = RUN_ARGS(HOLD, "1048576", "wait"));
    job_await(waiting, "holding");
    assert_lacks(MEASURE(HOLD, "4194304", "exit")->err, "still running");
    assert_contains(job_stop(waiting, SIGTERM)->err, "Peak heap  1.00 MiB in 1 block,");
    assert_matches(waiting->err, "heaptally report profiles/hold_then.\\d+.json$");
    ck_assert_uint_eq(json_array_size(final_processes(PROFILES)), 3);
}

TEST(a_process_under_another_host_name_is_in_the_report)
{
    struct job *job = MEASURE("unshare", "--map-root-user", "--uts", "sh", "-c",
                              "hostname box; \"$0\" 4194304 exit; :", HOLD);
    assert_matches(job->err, "^hold_then +1 +4.00 MiB");
    assert_contains(job->err, "exited with status 0; 3 processes");
}

#define AS_PID_1 "unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"

TEST(another_run_with_the_same_pid_and_host_name_is_left_out)
{
    struct job *waiting = JOB_START(.argv = ARGS(AS_PID_1, HEAPTALLY, "run", "-o", PROFILES, "--",
                                                 "sh", "-c", "echo ready; read x"));
    job_await(waiting, "ready");
    RUN(AS_PID_1, HEAPTALLY, "run", "-o", PROFILES, "--", HOLD, "4194304", "exit");
    assert_contains(job_finish(waiting)->err, "Peak heap");
    assert_lacks(waiting->err, "hold_then");
}

#define AWAITED_LISTS "/dev/shm/heaptally-*/.awaited-*"

TEST(the_next_run_removes_the_awaited_list_of_a_killed_run_and_no_other)
{
    sandbox_private_shared_memory("size=64m");
    const char *script = "\"$0\"; echo ready; read x";
    struct job *waiting = JOB_START(.argv = RUN_ARGS("sh", "-c", script, PROGRAM("bare_static")));
    job_await(waiting, "ready");
    MEASURE("sh", "-c", "\"$0\"; kill -KILL $PPID", PROGRAM("bare_static"));
    ck_assert_uint_eq(files_count(AWAITED_LISTS), 2);
    RUN(AS_PID_1, HEAPTALLY, "run", "true");
    ck_assert_uint_eq(files_count(AWAITED_LISTS), 1);
    assert_contains(job_finish(waiting)->err, "bare_static was not measured");
    ck_assert_uint_eq(files_count(AWAITED_LISTS), 0);
}

TEST(a_snapshot_signal_reaches_the_command_and_shows_its_summary)
{
    struct job *job = JOB_START(.argv = RUN_ARGS(HOLD, "1048576", "wait"));
    job_await(job, "holding");
    kill(job->pid, SIGUSR1);
    job_await(job, "Change     +1.00 MiB");
    ck_assert_int_eq(job_stop(job, SIGTERM)->signal, SIGTERM);
    assert_contains(job->err, "was killed by SIGTERM");
}

static void read_until(int fd, const char *text)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    for (char byte; !strstr(seen->str, text); g_string_append_c(seen, byte))
        ck_assert_int_eq(read(fd, &byte, 1), 1);
}

/* `run` is stopped while the key is pressed, so that a copy from it could not merge with the
 * terminal's. */
TEST(an_interrupt_from_the_terminal_arrives_once)
{
    int terminal;
    int status;
    pid_t run = forkpty(&terminal, NULL, NULL, NULL);
    if (run == 0)
        _exit(execv(HEAPTALLY,
                    (char *const *)ARGS(HEAPTALLY, "run", "-q", PROGRAM("count_interrupts"))));
    read_until(terminal, "ready");
    kill(run, SIGSTOP);
    waitpid(run, &status, WUNTRACED);
    ck_assert_int_eq(write(terminal, "\003", 1), 1);
    read_until(terminal, "ready");
    kill(run, SIGCONT);
    kill(run, SIGTERM);
    waitpid(run, &status, 0);
    ck_assert_int_eq(WEXITSTATUS(status), 1);
}

TEST(ignored_and_blocked_signals_and_descriptors_are_as_without_run)
{
#define UNUSUAL "env", "--ignore-signal=CHLD,HUP,XFSZ", "--block-signal=TERM"
#define SIGNALS "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"
    ck_assert_str_eq(assert_status(RUN(UNUSUAL, HEAPTALLY, "run", SIGNALS), 0)->out,
                     RUN(UNUSUAL, SIGNALS)->out);
    ck_assert_str_eq(MEASURE("ls", "/proc/self/fd")->out, RUN("ls", "/proc/self/fd")->out);
}

TEST(a_daemon_is_mentioned_and_not_waited_for)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job =
        MEASURE("sh", "-c", "\"$0\" 1 detach > ready; until [ -s ready ]; do :; done", HOLD);
    assert_contains(assert_status(job, 0)->err, "still running, and not in this report: hold_then");
}

TEST(the_pid_of_run_has_one_width_in_the_environment)
{
    struct job *job = MEASURE("printenv", "HEAPTALLY_RUN");
    int64_t id = int_at(final_process(PROFILES), "run_id");
    ck_assert_str_eq(job->out, textf("%07d.%010ld\n", job->pid, id));
    ck_assert_int_eq(int_at(final_process(PROFILES), "run_pid"), job->pid);
}

TEST(an_existing_preload_is_kept_after_ours)
{
    struct job *job =
        JOB_RUN(.argv = RUN_ARGS("printenv", "LD_PRELOAD"), .env = ARGS("LD_PRELOAD=libm.so.6"));
    assert_matches(job->out, "^/.*/libheaptally.so:libm.so.6$");
}

TEST(it_works_from_a_prefix_with_a_space_and_a_colon)
{
    assert_status(RUN("install", "-D", HEAPTALLY, "my: tools/bin/heaptally"), 0);
    assert_contains(assert_status(RUN("my: tools/bin/heaptally", "run", "true"), 125)->err,
                    "cannot find libheaptally.so");
    assert_status(RUN("install", "-D", SHIM, "my: tools/lib/libheaptally.so"), 0);
    struct job *job =
        JOB_RUN(.argv = ARGS("my: tools/bin/heaptally", "run", HOLD, "1024", "exit"),
                .env = ARGS(textf("XDG_CACHE_HOME=%s/cache", (char *)keep(g_get_current_dir()))));
    assert_contains(job->err, "Peak heap  1.00 KiB");
}

static const struct {
    const char *const *words;
    int status;
    const char *cause;
} failures[] = {
    {ARGS(HEAPTALLY, "run", "no-such-program"), 127, "no such program in PATH"},
    {ARGS(HEAPTALLY, "run", "./plain"), 126, "Permission denied"},
    {ARGS(HEAPTALLY, "run", "./orphan"), 127, "its interpreter or loader does not exist"},
    {ARGS(HEAPTALLY, "run", "-o", "plain/out", "echo"), 125, "plain/out: Not a directory"},
};

TEST_EACH(a_command_that_cannot_start_gets_one_line, failures)
{
    assert_status(RUN_SHELL("touch plain; echo '#!/no/shell' > orphan; chmod +x orphan"), 0);
    struct job *job = assert_status(JOB_RUN(.argv = failures[_i].words), failures[_i].status);
    assert_contains(job->err, failures[_i].cause);
    ck_assert_int_eq(count_occurrences(job->err, "\n"), 1);
    ck_assert_str_eq(job->out, "");
    ck_assert_uint_eq(files_count("heaptally.*"), 0);
}

static const struct {
    const char *const *words;
    const char *cause;
} obstacles[] = {
    {RUN_ARGS(PROGRAM("bare_static")), "bare_static was not measured: it is statically linked"},
    {RUN_ARGS("env", PROGRAM("bare_static")), "bare_static was not measured: it is statically"},
    {RUN_ARGS("./script"), "was not measured: its interpreter ./static is statically linked"},
    {RUN_ARGS("env", "-i", HOLD, "1", "exit"),
     "was not measured: it was started without LD_PRELOAD"},
};

TEST_EACH(nothing_measured_is_never_shown_as_zero, obstacles)
{
    assert_status(RUN("ln", "-s", PROGRAM("bare_static"), "static"), 0);
    assert_status(RUN_SHELL("echo '#! ./static -x' > script; chmod +x script"), 0);
    struct job *job = assert_status(JOB_RUN(.argv = obstacles[_i].words), 3);
    assert_contains(job->err, obstacles[_i].cause);
    assert_contains(job->err, "exited with status 3");
    assert_lacks(job->err, "Peak heap");
}

TEST(a_program_with_its_own_malloc_is_named_as_such)
{
    struct job *job = MEASURE(PROGRAM("defines_its_own_malloc"));
    assert_contains(job->err, "was not measured: it defines its own malloc");
    assert_lacks(job->err, "Peak heap");
}

/* Not every kernel runs such a program, but the cause is the same. */
TEST(a_32_bit_program_is_named_as_such)
{
    assert_contains(MEASURE(PROGRAM("bare_32_bit"))->err, "it is a 32-bit program");
}

/* musl's loader ends a program whose preload it cannot bind. */
TEST(a_musl_program_is_named_as_such_and_runs_even_as_a_child)
{
    assert_status(RUN_SHELL("echo 'int main(void) { return 7; }' | musl-gcc -xc -o musl -"), 0);
    assert_contains(assert_status(MEASURE("./musl"), 7)->err, "another C library than glibc");
    assert_status(MEASURE("sh", "-c", "./musl; exit"), 7);
    ck_assert_str_eq(assert_status(RUN_PRELOADED("./musl"), 7)->err, "");
}

TEST(the_stdin_that_is_for_musl_is_not_found_under_glibc)
{
    const char *script =
        "from ctypes import *; print(bool(c_void_p.in_dll(CDLL('" SHIM "'), 'stdin')))";
    ck_assert_str_eq(assert_status(RUN_PRELOADED("python3", "-c", script), 0)->out, "True\n");
}

/* The kernel would not run it, so its file is judged directly. */
TEST(a_program_for_another_processor_is_named_as_such)
{
    assert_status(RUN("cp", "/usr/bin/true", "riscv"), 0);
    assert_status(RUN_SHELL("printf '\\363' | dd of=riscv bs=1 seek=18 conv=notrunc"), 0);
    ck_assert_str_eq(keep(obstacle_of("riscv")), textf("it is built for another processor than %s",
                                                       g_strchomp(RUN("uname", "-m")->out)));
}

TEST(a_setuid_program_is_named_as_such)
{
    const char *program = "/usr/bin/mount";
    if (getuid() == 0) {
        program = "./other";
        assert_status(RUN("install", "-o", "65534", "-m", "4755", "/usr/bin/true", program), 0);
    }
    assert_contains(MEASURE(program, "--version")->err, "was not measured: it is setuid");
}
