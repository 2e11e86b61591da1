#include "report/launch/relay.h"

#include "stats/basics.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128 };

static struct {
    bool saved;
    sigset_t mask;
    struct sigaction on_child;
} original;

static const int stopping[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static bool interrupted;

/* Under nohup, or in the background of a script, some of them are ignored. */
static void note_signal(int number)
{
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        if (number == stopping[i] && sigaction(number, NULL, &action) == 0)
            interrupted |= action.sa_handler != SIG_IGN;
}

bool relay_was_interrupted(void)
{
    return interrupted;
}

/* Job control stops and resumes the whole group, heaptally with it. */
static sigset_t held_signals(void)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(&signals, job_control[i]);
    return signals;
}

void relay_begin(void)
{
    sigset_t signals = held_signals();
    sigprocmask(SIG_BLOCK, &signals, original.saved ? NULL : &original.mask);
    /* While SIGCHLD is ignored, the kernel discards exit statuses. */
    if (!original.saved)
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original.on_child);
    original.saved = true;
}

void relay_undo(void)
{
    sigaction(SIGCHLD, &original.on_child, NULL);
    sigprocmask(SIG_SETMASK, &original.mask, NULL);
}

/* A terminal signals the whole foreground group, so the child has its own copy; but it hangs up
 * only on the leader of the session. An alarm set before exec was meant for the command. */
static bool is_for_child(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code <= SI_USER)
        return signal->si_pid != child && signal->si_pid != getpid();
    return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
}

static bool is_running(pid_t child)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && !ending.si_pid;
}

void relay_until_exit(pid_t child, int64_t (*meanwhile)(void *context), void *context)
{
    sigset_t signals = held_signals();
    while (is_running(child)) {
        siginfo_t signal;
        int64_t wait_ns = meanwhile ? meanwhile(context) : SECOND_NS;
        struct timespec wait = {wait_ns / SECOND_NS, wait_ns % SECOND_NS};
        if (sigtimedwait(&signals, &signal, &wait) < 0)
            continue;
        note_signal(signal.si_signo);
        if (!is_for_child(&signal, child))
            continue;
        if (signal.si_code == SI_QUEUE)
            sigqueue(child, signal.si_signo, signal.si_value);
        else
            kill(child, signal.si_signo);
    }
}

void relay_end(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        if (!sigismember(&original.mask, stopping[i]))
            sigaddset(&signals, stopping[i]);
    /* Those still pending were sent to the whole group, and have done their work. */
    for (int number; (number = sigtimedwait(&signals, NULL, &(struct timespec){0})) > 0;)
        note_signal(number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int relay_exit_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours could replace the command's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return SIGNAL_STATUS_BASE + number;
}
