/* What is told from the registers of a thread that a signal has interrupted. */
#include "interpose/platform/cpu.h"
#include "tests/support/test.h"

#include <errno.h>
#include <signal.h>

static mcontext_t seen;

static void keep_registers(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    seen = ((ucontext_t *)context)->uc_mcontext;
#ifdef REG_RCX
    seen.gregs[REG_RCX] = 0; /* as a kernel that uses FRED may leave it */
#endif
}

TEST(only_a_call_that_was_broken_off_counts_as_a_sleep)
{
    sigset_t none;
    sigset_t one;
    sigemptyset(&none);
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = keep_registers, .sa_flags = SA_SIGINFO},
              NULL);
    raise(SIGUSR1);
    ck_assert(!cpu_was_asleep(&seen));

    sigprocmask(SIG_BLOCK, &one, NULL);
    raise(SIGUSR1);
    ck_assert(sigsuspend(&none) == -1 && errno == EINTR);
    ck_assert(cpu_was_asleep(&seen));
}
