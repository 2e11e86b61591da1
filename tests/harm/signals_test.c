/* A signal may come at any instruction, and its handler behaves as with no preload. */
#include "tests/support/trial.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SIGNALS HARM("signals")

TEST_STORY(handler_allocates, SIGNALS)
TEST_STORY(handler_forks, SIGNALS)
TEST_STORY(handler_forks_without_fork_handlers, SIGNALS)
TEST_STORY(handler_exits, SIGNALS)
TEST_STORY(handler_mends_a_fault_inside_realloc, SIGNALS)

/* Each of 30 jumps may abandon a block of under 500 bytes. */
TEST_STORY(handler_jumps_out, SIGNALS, .slop_bytes = 8000)

TEST_STORY(handlers_keep_their_flags, SIGNALS)
TEST_STORY(signals_queued_for_the_process_keep_their_order, SIGNALS, .threads = 1)
TEST_STORY(signals_queued_for_the_thread_keep_their_order, SIGNALS, .threads = 1)

enum {
    SIGNALLED_STEPS = 300,
    CALL_STOP = SIGTRAP | 0x80,
    EXIT_STOP = SIGTRAP | PTRACE_EVENT_EXIT << 8
};

/* Lets the program go on, and returns why it next stops. */
static int resume(pid_t pid, enum __ptrace_request how, long signal)
{
    int status;
    ck_assert_int_eq(ptrace(how, pid, NULL, signal), 0);
    await_traced(&status);
    ck_assert(WIFSTOPPED(status));
    return status >> 8;
}

static bool is_leaving_handler(pid_t pid)
{
    return g_str_has_prefix(file_text(textf("/proc/%d/syscall", pid)),
                            textf("%d ", SYS_rt_sigreturn));
}

/* Delivers the signal, and stops where its handler has returned to, or at the program's end. */
static int run_handler(pid_t pid)
{
    int stop = SIGUSR1;
    do
        stop = resume(pid, PTRACE_SYSCALL, stop == CALL_STOP ? 0 : stop);
    while (stop != EXIT_STOP && !(stop == CALL_STOP && is_leaving_handler(pid)));
    return stop == EXIT_STOP ? stop : resume(pid, PTRACE_SYSCALL, 0);
}

static void signal_each_step(struct job *job, bool preloaded)
{
    (void)preloaded;
    int stop;
    int delivered = 0;
    await_traced(&stop);
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXIT;
    ck_assert_int_eq(ptrace(PTRACE_SETOPTIONS, job->pid, NULL, options), 0);
    for (int step = 0; step < SIGNALLED_STEPS && stop != EXIT_STOP; step++) {
        ck_assert_int_eq(kill(job->pid, SIGUSR1), 0);
        stop = resume(job->pid, PTRACE_SINGLESTEP, 0);
        /* A signal that was put off comes again as soon as it may. */
        while (stop == SIGUSR1) {
            delivered++;
            stop = run_handler(job->pid);
            if (stop != EXIT_STOP)
                stop = resume(job->pid, PTRACE_SINGLESTEP, 0);
        }
    }
    ck_assert_int_gt(delivered, 0);
    ck_assert_int_eq(ptrace(PTRACE_DETACH, job->pid, NULL, NULL), 0);
}

TEST_STORY(snapshot_signal_meets_exit, SIGNALS, .meanwhile = signal_each_step)
TEST_STORY(snapshot_signal_meets_immediate_exit, SIGNALS, .meanwhile = signal_each_step)

/* An old glibc keeps a block for each timer. */
enum { TIMER_BYTES = __GLIBC_PREREQ(2, 34) ? 0 : 8 };
TEST_STORY(handler_allocates_on_the_signal_stack, SIGNALS, .slop_bytes = TIMER_BYTES)
TEST_STORY(handlers_allocate_within_each_other, SIGNALS, .slop_bytes = 2L * TIMER_BYTES)
TEST_STORY(handler_runs_while_fork_waits, SIGNALS, .threads = 2)
