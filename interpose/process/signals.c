/* The ways to set a signal's action, which all come to sigaction. */
#include "interpose/heap/thread.h"
#include "interpose/loader/next.h"
#include "interpose/platform/deferral.h"
#include "interpose/process/handlers.h"

#include <errno.h>

static uint64_t interrupting_signals; /* by siginterrupt, which later calls of signal obey */

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old_action)
{
    shim_boot();
    return handlers_exchange(number, action, old_action);
}

EXPORTED int __sigaction(int number, const struct sigaction *action,
                         struct sigaction *old_action) __THROW ALIAS_OF(sigaction);

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old_stack)
{
    shim_boot();
    stack_t wanted = stack ? *stack : (stack_t){0}; /* the two may be one */
    int result = next.sigaltstack(stack, old_stack);
    if (result == 0 && stack)
        handlers_note_stack(&wanted);
    return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct sigaction old;
    if (handler == SIG_ERR || number < 1 || number >= NSIG) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, number);
    if (shared_read(&interrupting_signals) & signal_bit(number))
        action.sa_flags &= ~SA_RESTART;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESTART);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler) __THROW ALIAS_OF(signal);
EXPORTED sighandler_t ssignal(int number, sighandler_t handler) __THROW ALIAS_OF(signal);

EXPORTED int siginterrupt(int number, int interrupts)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) < 0)
        return -1;
    uint64_t others = shared_read(&interrupting_signals) & ~signal_bit(number);
    shared_write(&interrupting_signals, interrupts ? others | signal_bit(number) : others);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

/* What signal() becomes in a program compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) ALIAS_OF(sysv_signal);

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    sigset_t only;
    sigset_t blocked;
    struct sigaction old = {0};
    if (sigemptyset(&only) < 0 || sigaddset(&only, number) < 0 ||
        sigaction(number, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler},
                  &old) < 0 ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) < 0)
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}
