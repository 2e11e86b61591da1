/* While other threads run, the shim never holds a number in the program's table of descriptors. */
#include "tests/support/trial.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define DESCRIPTORS HARM("descriptors")

static void watch_descriptors(struct job *job, bool preloaded)
{
    (void)preloaded;
    int status;
    int stops = 0;
    pid_t thread = await_traced(&status);
    const char *descriptors = textf("/proc/%d/fd/*", job->pid);
    size_t own = files_count(descriptors);
    for (; WIFSTOPPED(status); stops++) {
        ck_assert_msg(files_count(descriptors) == own, "%s has one more:\n%s", job->name,
                      RUN("ls", "-l", textf("/proc/%d/fd", job->pid))->out);
        ck_assert_int_eq(ptrace(PTRACE_SYSCALL, thread, NULL, NULL), 0);
        ck_assert_int_eq(await_traced(&status), thread);
    }
    ck_assert_int_gt(stops, 20);
}

TEST_STORY(heap_calls_take_no_descriptor, DESCRIPTORS, .meanwhile = watch_descriptors, .threads = 1)

static void ask_for_snapshots(struct job *job, bool preloaded)
{
    job_await(job, "ready");
    for (int number = 1; number <= 20; number++) {
        ck_assert_int_eq(kill(job->pid, SIGUSR1), 0);
        WAIT_UNTIL(count_occurrences(job_stdout(job), "signalled") == number ||
                   pid_has_ended(job->pid));
        if (pid_has_ended(job->pid))
            return;
    }
    if (preloaded)
        await_snapshot(PROFILES, job->pid, 20);
}

TEST_STORY(snapshots_take_no_descriptor, DESCRIPTORS, .meanwhile = ask_for_snapshots, .threads = 1)
