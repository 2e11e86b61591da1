/* Blocks SIGUSR1 and SIGTERM and collects them with sigtimedwait and a signalfd. No other thread
 * may take one. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

static void send_to_process(int number)
{
    CHECK(kill(getpid(), number) == 0);
    leave_live(50, 4001);
    usleep(1000);
}

int main(void)
{
    const struct timespec patience = {.tv_sec = 1};
    sigset_t set;
    churn(500);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGTERM);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    struct pollfd watched = {.fd = signalfd(-1, &set, SFD_NONBLOCK), .events = POLLIN};
    CHECK(watched.fd >= 0);
    for (int i = 0; i < 10; i++) {
        int number = ((unsigned)i + seeded(i, 2)) % 2 == 0 ? SIGUSR1 : SIGTERM;
        send_to_process(number);
        CHECK(sigtimedwait(&set, NULL, &patience) == number);

        struct signalfd_siginfo info;
        send_to_process(number);
        CHECK(poll(&watched, 1, 1000) == 1);
        CHECK(read(watched.fd, &info, sizeof info) == sizeof info);
        CHECK((int)info.ssi_signo == number);
    }
    say("20 signals collected");
    return 0;
}
