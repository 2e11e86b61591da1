#include "interpose/process/hush.h"

#include "interpose/leaks/pause.h"
#include "interpose/shim.h"

#include <signal.h>

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

static uint64_t pending_signals(void)
{
    uint64_t pending = 0;
    if (!shim.sandboxed)
        SYS(rt_sigpending, &pending, sizeof pending);
    return pending;
}

struct hush hush_begin(void)
{
    struct hush hush = {0};
    uint64_t all = UINT64_MAX;
    SYS(rt_sigprocmask, SIG_SETMASK, &all, &hush.mask, sizeof all);
    hush.pending = pending_signals();
    return hush;
}

/* The scan borrows the signal by which setuid reaches every thread. It is blocked again afterwards,
 * so that the user cannot change while a file is half written. */
void hush_take_lock(struct lock *lock)
{
    uint64_t stop = BIT_OF(SETXID_SIGNAL);
    if (lock_try(lock))
        return;
    SYS(rt_sigprocmask, SIG_UNBLOCK, &stop, NULL, sizeof stop);
    lock_take(lock);
    SYS(rt_sigprocmask, SIG_BLOCK, &stop, NULL, sizeof stop);
}

void hush_end(struct hush hush)
{
    uint64_t raised = pending_signals() & ~hush.pending & (BIT_OF(SIGPIPE) | BIT_OF(SIGXFSZ));
    while (raised && SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised) > 0)
        continue;
    SYS(rt_sigprocmask, SIG_SETMASK, &hush.mask, NULL, sizeof hush.mask);
}
