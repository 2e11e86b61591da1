/* An attach leaves the program as it was, or is refused. */
#include "report/attach/target.h"
#include "tests/support/attach.h"
#include "tests/support/container.h"
#include "tests/support/sites.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct job *start_waiting(const char *story)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("unwatched_waits"), story));
    job_await(job, "ready");
    if (!g_str_equal(story, "computes"))
        await_sleep(job->pid);
    return job;
}

/* A signal that came before it was back in its call would be the test's own race. */
static void assert_undisturbed(struct job *job)
{
    if (!strstr(job->name, "computes"))
        await_sleep(job->pid);
    assert_status(job_stop(job, SIGUSR2), 0);
}

static const char *maps_of(pid_t pid)
{
    return file_text(textf("/proc/%d/maps", pid));
}

static const char *const places[] = {"sleeps",
                                     "reads",
                                     "polls",
                                     "epolls",
                                     "suspends",
                                     "awaits_signal",
                                     "computes",
                                     "polls_in_a_handler",
                                     "times_out_under_libc",
                                     "reads_libc"};

TEST_EACH(a_blocked_call_or_a_computation_goes_on, places)
{
    struct job *job = start_waiting(places[_i]);
    for (int round = 0; round < 2; round++) {
        attach(job->pid);
        detach(job->pid);
    }
    assert_undisturbed(job);
}

TEST(a_sleep_goes_on_with_the_time_that_it_has_left)
{
    struct job *job = start_waiting("sleeps");
    attach(job->pid);
    await_sleep(job->pid);
    ck_assert_int_eq(atol(file_text(textf("/proc/%d/syscall", job->pid))), SYS_restart_syscall);
    detach(job->pid);
    assert_undisturbed(job);
}

TEST(a_detach_restores_addresses_and_memory_and_nothing_changes_signals_or_descriptors)
{
    struct job *job = unwatched_start(NULL);
    order(job, "show_state");
    attach(job->pid);
    order(job, "show_state");
    detach(job->pid);
    order(job, "show_state");
    const char *maps = maps_of(job->pid);
    attach(job->pid);
    order(job, "use_address");
    detach(job->pid);
    ck_assert_str_eq(maps_of(job->pid), maps);
    const char *out = job_stdout(job);
    ck_assert_int_eq(count_occurrences(out, captured(out, "^(state: .*)$")), 2);
    ck_assert_int_eq(count_occurrences(out, captured(out, "^state: \\S+ \\S+ (.*)$")), 3);
}

static const char *const trusting[] = {"libjemalloc.so.2", "libtcmalloc_minimal.so.4"};

TEST_EACH(a_sized_delete_after_the_detach_does_not_mislead_the_allocator, trusting)
{
    struct job *job = JOB_START(.argv = ARGS(PROGRAM("unwatched_objects")),
                                .env = ARGS(textf("LD_PRELOAD=%s", trusting[_i])));
    job_await(job, "done 0\n");
    attach(job->pid);
    order(job, "make");
    assert_sites(detach(job->pid), "make_objects", "live_bytes", 5000 * sizeof(long));
    order(job, "delete");
    assert_contains(assert_status(job_finish(job), 0)->out, "reused 0\n");
}

/* For programs that never rest. In an emulator, a thread that yields to the other suite would not
 * finish our call in time. */
#define NICENESS (IS_EMULATED ? "0" : "19")

/* ROUNDS=1000 makes it the long trial. */
TEST(threads_that_allocate_fork_and_load_without_pause_are_unharmed)
{
    struct job *job = JOB_START(.argv = ARGS("nice", "-n", NICENESS, PROGRAM("unwatched_storm"),
                                             PROGRAM("unwatched_plugin.so")));
    job_await(job, "ready");
    int64_t allocations = 0;
    int rounds = getenv("ROUNDS") ? atoi(getenv("ROUNDS")) : IS_EMULATED ? 3 : 10;
    for (int round = 0; round < rounds || !allocations; round++) {
        attach(job->pid);
        allocations += int_at(detach(job->pid), "totals.allocations");
    }
    assert_contains(assert_status(job_finish(job), 0)->out, "unharmed");
    ck_assert_str_eq(job->err, "");
}

static const char *const collectors[] = {"collects", "collects_under_lock"};

TEST_EACH(threads_that_a_collector_stops_with_signals_do_not_deadlock, collectors)
{
    struct job *job = JOB_START(.argv = ARGS("nice", "-n", NICENESS, PROGRAM("unwatched_collector"),
                                             collectors[_i]));
    job_await(job, "ready");
    for (int round = 0; round < 3; round++) {
        attach(job->pid);
        detach(job->pid);
    }
    assert_status(job_finish(job), 0);
}

TEST(a_thread_that_sleeps_in_libcs_syscall_can_detach)
{
    struct job *job = unwatched_start(NULL);
    attach(job->pid);
    job_send(job, "wait_in_syscall\n");
    WAIT_UNTIL(atol(file_text(textf("/proc/%d/syscall", job->pid))) == SYS_ppoll);
    detach(job->pid);
    assert_status(job_finish(job), 0);
}

TEST(a_limit_that_is_near_is_left_to_the_program)
{
    struct job *job = unwatched_start(NULL);
    rlim_t near = (rlim_t)status_bytes(job->pid, "VmSize") + 6 * MIB;
    ck_assert_int_eq(prlimit(job->pid, RLIMIT_AS, &(struct rlimit){near, 100 * near}, NULL), 0);
    rlim_t cure =
        (rlim_t)atol(captured(attach_refused(job->pid), "prlimit --pid=\\d+ --as=(\\d+)"));
    ck_assert_int_eq(prlimit(job->pid, RLIMIT_AS, &(struct rlimit){cure, cure}, NULL), 0);
    attach(job->pid);
    order(job, "leak");
    assert_sites(detach(job->pid), "^leak main ", "allocations", 1000);
}

TEST(our_tables_are_not_locked_with_the_programs_memory)
{
    struct job *job = unwatched_start(NULL);
    order(job, "lock_memory");
    int64_t locked_bytes = status_bytes(job->pid, "VmLck");
    attach(job->pid);
    order(job, "leak");
    ck_assert_int_lt(status_bytes(job->pid, "VmLck") - locked_bytes, 5 * MIB / 2); /* the library */
    detach(job->pid);
}

static struct job *attach_with_fault(pid_t pid, const char *signal, int at_call)
{
    return RUN("strace", "-qq", "-o", "/dev/null", "-e", "trace=ptrace", "-e",
               textf("inject=ptrace:signal=%s:when=%d", signal, at_call), HEAPTALLY, "attach", "-q",
               textf("%d", pid));
}

static const char *const left_alone[] = {"computes", "reads", "suspends"};

TEST_EACH(a_thread_finds_its_way_back_if_the_command_is_killed, left_alone)
{
    for (int at_call = 3; at_call < 250; at_call += 2 + at_call / (IS_EMULATED ? 1 : 3)) {
        struct job *job = start_waiting(left_alone[_i]);
        int status = attach_with_fault(job->pid, "KILL", at_call)->status;
        ck_assert(status == 128 + SIGKILL || (status == 0 && at_call > 80));
        /* Once it can be attached to, it is back. */
        WAIT_UNTIL(RUN(HEAPTALLY, "attach", "-q", textf("%d", job->pid))->status == 0 ||
                   RUN(HEAPTALLY, "detach", "-q", textf("%d", job->pid))->status == 0);
        RUN(HEAPTALLY, "detach", "-q", textf("%d", job->pid));
        assert_undisturbed(job);
    }
}

TEST(an_interrupted_attach_is_undone)
{
    struct job *job = start_waiting("epolls");
    assert_contains(assert_status(attach_with_fault(job->pid, "INT", 60), 1)->err, "is as it was");
    assert_lacks(maps_of(job->pid), "/dev/shm/");
    assert_status(RUN(HEAPTALLY, "detach", textf("%d", job->pid)), 1);
    assert_undisturbed(job);
}

TEST(a_signal_that_comes_during_the_stop_still_interrupts_the_call)
{
    struct job *job = start_waiting("epolls");
    struct job *command =
        JOB_START(.argv = ARGS("strace", "-qq", "-o", "/dev/null", "-e", "trace=ptrace", "-e",
                               "inject=ptrace:signal=STOP:when=20", HEAPTALLY, "attach", "-q",
                               textf("%d", job->pid)));
    WAIT_UNTIL(!strstr(file_text(textf("/proc/%d/status", job->pid)), "TracerPid:\t0"));
    pid_t tracer =
        atoi(captured(file_text(textf("/proc/%d/status", job->pid)), "TracerPid:\\s*(\\d+)"));
    kill(job->pid, SIGUSR2);
    WAIT_UNTIL((kill(tracer, SIGCONT), pid_has_ended(job->pid)));
    job_finish(command);
    assert_status(job_finish(job), 0);
}

static const char *const unsafe[][2] = {
    {"writes", "blocked in a write"},
    {"sleeps_under_libc", "a function that libc has called"},
};

TEST_EACH(with_no_safe_point_nothing_changes, unsafe)
{
    struct job *job = start_waiting(unsafe[_i][0]);
    const char *maps = maps_of(job->pid);
    assert_contains(attach_refused(job->pid), unsafe[_i][1]);
    ck_assert_str_eq(maps_of(job->pid), maps);
    assert_undisturbed(job);
}

/* Its reader is quick, so that it is often running in the middle of a write. */
TEST(a_stream_of_long_writes_is_not_cut_short)
{
    struct job *job = start_waiting("streams");
    for (int round = 0; round < 2; round++)
        assert_contains(attach_refused(job->pid), "blocked in a write");
    assert_undisturbed(job);
}

TEST(a_library_that_the_process_may_not_execute_is_copied)
{
    struct job *job = container_start(
        "", "cp " PROGRAM("unwatched_waits") " . && mount --bind " BUILD_FOLDER " " BUILD_FOLDER
                                             " && mount -o remount,bind,noexec " BUILD_FOLDER
                                             " && exec ./unwatched_waits computes");
    job_await(job, "ready");
    attach(job->pid);
    assert_contains(maps_of(job->pid), "/memfd:libheaptally-attach.so");
    detach(job->pid);
    assert_status(job_stop(job, SIGUSR2), 0);
}

static bool may_read_filters(void)
{
    return strstr(file_text("/proc/self/status"), "Seccomp:\t0") &&
           RUN("unshare", "--mount", "true")->status == 0;
}

static const char *const filters[][2] = {
    {"forbids_opening", "would kill it for calling openat"},
    {"forbids_restarting", "would kill it for calling restart_syscall"},
    {"forbids_pending", "would kill it for calling rt_sigpending"},
    {"forbids_uname", NULL},
};

TEST_EACH(a_filter_is_obeyed_or_named, filters)
{
    struct job *job = start_waiting(filters[_i][0]);
    if (!may_read_filters()) {
        assert_contains(attach_refused(job->pid), "only root on the host can read");
    } else if (filters[_i][1]) {
        assert_contains(attach_refused(job->pid), filters[_i][1]);
    } else {
        attach(job->pid);
        detach(job->pid);
    }
    assert_undisturbed(job);
}

TEST(a_refusal_names_its_cause)
{
    struct job *job = start_waiting("sleeps");
    attach(job->pid);
    assert_contains(attach_refused(job->pid), "attached already");
    detach(job->pid);
    kill(job->pid, SIGSTOP);
    WAIT_UNTIL(strstr(file_text(textf("/proc/%d/stat", job->pid)), ") T "));
    assert_contains(attach_refused(job->pid), "kill -CONT");
    assert_contains(attach_refused(job_stop(job, SIGKILL)->pid), "no such process");

    job = unwatched_start(SHIM);
    assert_contains(attach_refused(job->pid), "profiled already");
    assert_contains(assert_status(RUN(HEAPTALLY, "detach", textf("%d", job->pid)), 1)->err,
                    "preload");

    job =
        JOB_START(.argv = ARGS("strace", "-o", "/dev/null", PROGRAM("unwatched_waits"), "sleeps"));
    job_await(job, "ready");
    assert_contains(attach_refused(g_array_index(children_of(job->pid), pid_t, 0)), "strace (pid");
}

static const char *const foreign[][2] = {
    {"unwatched_static", "statically linked"},
    {"unwatched_own_malloc", "defines its own malloc"},
};

TEST_EACH(a_program_whose_calls_cannot_be_seen_is_refused, foreign)
{
    struct job *job = JOB_START(.argv = ARGS(textf(PROGRAM("%s"), foreign[_i][0])));
    job_await(job, "ready");
    assert_contains(attach_refused(job->pid), foreign[_i][1]);
}

/* Not every kernel runs one. */
TEST(a_32_bit_program_is_refused)
{
    g_autoptr(GError) error = NULL;
    ck_assert(executable_is_of_our_kind(PROGRAM("unwatched"), NULL));
    ck_assert(!executable_is_of_our_kind(PROGRAM("bare_32_bit"), &error));
    assert_contains(error->message, "it is a 32-bit program");
}
