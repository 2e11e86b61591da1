/* Handles SIGUSR1 itself, then ignores it. Every signal must reach the handler, and only a handled
 * signal may cause EINTR. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

static volatile sig_atomic_t received;

static void on_signal(int number, siginfo_t *info, void *context)
{
    received += number == SIGUSR1 && info->si_signo == SIGUSR1 && context != NULL;
}

static bool is_asleep(pid_t pid)
{
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strstr(text, ") S ") != NULL;
}

/* Waits on a pipe that closes once a child has sent 20 signals; returns the first errno, or 0. */
static int wait_under_signals(int use_poll)
{
    int ends[2];
    char byte;
    pid_t parent = getpid();
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 20; i++) {
            stagger(i);
            while (!is_asleep(parent))
                usleep(100);
            kill(parent, SIGUSR1);
        }
        _exit(0);
    }
    close(ends[1]);
    struct pollfd watched = {.fd = ends[0], .events = POLLIN};
    long result = use_poll ? poll(&watched, 1, -1) : read(ends[0], &byte, 1);
    int error = result < 0 ? errno : 0;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) == child);
    close(ends[0]);
    return error;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    struct sigaction current;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        leave_live(50, 4001);
        CHECK(raise(SIGUSR1) == 0 && received == i + 1);
    }
    CHECK(sigaction(SIGUSR1, NULL, &current) == 0 && current.sa_sigaction == on_signal);
    CHECK(wait_under_signals(0) == EINTR);

    action.sa_flags |= SA_RESTART;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    CHECK(wait_under_signals(0) == 0);

    CHECK(signal(SIGUSR1, SIG_IGN) != SIG_ERR);
    CHECK(wait_under_signals(1) == 0);
    say("handled, restarted and ignored as asked");
    return 0;
}
