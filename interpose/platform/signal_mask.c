#include "interpose/platform/signal_mask.h"

#include "stats/host/sys.h"

#include <signal.h>

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

static uint64_t pending_signals(void)
{
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    return pending;
}

struct saved_signals signals_block(void)
{
    struct saved_signals signals = {0};
    uint64_t all = UINT64_MAX;
    SYS(rt_sigprocmask, SIG_SETMASK, &all, &signals.mask, sizeof all);
    signals.pending = pending_signals();
    return signals;
}

/* The scan borrows the signal by which setuid reaches every thread. It is blocked again afterwards,
 * so that the user cannot change while a file is half written. */
void lock_take_stoppably(struct lock *lock)
{
    uint64_t stop = BIT_OF(SETXID_SIGNAL);
    if (lock_try(lock))
        return;
    SYS(rt_sigprocmask, SIG_UNBLOCK, &stop, NULL, sizeof stop);
    lock_take(lock);
    SYS(rt_sigprocmask, SIG_BLOCK, &stop, NULL, sizeof stop);
}

void signals_restore(struct saved_signals signals)
{
    uint64_t raised = pending_signals() & ~signals.pending & (BIT_OF(SIGPIPE) | BIT_OF(SIGXFSZ));
    while (raised && SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised) > 0)
        continue;
    SYS(rt_sigprocmask, SIG_SETMASK, &signals.mask, NULL, sizeof signals.mask);
}
