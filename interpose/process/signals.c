#include "interpose/process/signals.h"

#include "interpose/dump/dump.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/lineage.h"
#include "interpose/loader/next.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/signal_mask.h"
#include "stats/host/sys.h"

#include <errno.h>

static int snapshot_signal; /* 0 until it is ours */

/* A handler reads this with no lock, so a new action goes into the next slot. */
static struct sigaction program_actions[8];
static unsigned latest_action;
WIPED_ON_FORK static struct lock signal_lock;

static const struct sigaction *program_action(void)
{
    return &program_actions[shared_read(&latest_action) % COUNT_OF(program_actions)];
}

void signals_take_snapshot(void)
{
    if (self.inside)
        self.signal_waits = true;
    else if (dump_is_possible() && shim_start())
        dump_on_signal();
}

static bool came_from_outside(const siginfo_t *info)
{
    bool was_sent = info->si_code == SI_USER || info->si_code == SI_QUEUE;
    return was_sent && dump_is_possible() && info->si_pid != (pid_t)SYS(getpid) &&
           !lineage_is_kin(info->si_pid);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    const struct sigaction *action = program_action();
    sighandler_t handler = action->sa_handler;
    void (*detailed_handler)(int, siginfo_t *, void *) =
        action->sa_flags & SA_SIGINFO ? action->sa_sigaction : NULL;
    bool is_handled = handler != SIG_DFL && handler != SIG_IGN;
    if (is_handled && (action->sa_flags & (int)SA_RESETHAND))
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!is_handled || came_from_outside(info))
        signals_take_snapshot();
    if (is_handled && detailed_handler)
        detailed_handler(number, info, context);
    else if (is_handled)
        handler(number);
}

static int install(const struct sigaction *wanted)
{
    struct sigaction action = *wanted;
    if (wanted->sa_handler == SIG_DFL)
        action = (struct sigaction){.sa_flags = SA_RESTART | SA_ONSTACK};
    if (wanted->sa_handler != SIG_IGN) {
        action.sa_sigaction = on_signal;
        action.sa_flags = (action.sa_flags | SA_SIGINFO) & (int)~SA_RESETHAND;
    }
    program_actions[(latest_action + 1) % COUNT_OF(program_actions)] = *wanted;
    shared_add(&latest_action, 1);
    return next.sigaction(snapshot_signal, &action, NULL);
}

void signals_boot(void)
{
    struct sigaction inherited;
    if (shim_settings.signal && next.sigaction(shim_settings.signal, NULL, &inherited) == 0) {
        snapshot_signal = shim_settings.signal;
        install(&inherited);
    }
}

static bool is_shared(int number)
{
    shim_boot();
    return number == snapshot_signal && number != 0;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old_action)
{
    if (!is_shared(number))
        return next.sigaction(number, action, old_action);
    struct saved_signals signals = signals_block();
    lock_take(&signal_lock);
    /* The kernel is asked, since the program may have gone around us. */
    struct sigaction old;
    int result = next.sigaction(number, NULL, &old);
    if (old.sa_sigaction == on_signal)
        old = *program_action();
    if (action)
        result = is_vfork_child() ? next.sigaction(number, action, NULL) : install(action);
    lock_release(&signal_lock);
    signals_restore(signals);
    if (old_action && result == 0)
        *old_action = old;
    return result;
}

EXPORTED int __sigaction(int number, const struct sigaction *action,
                         struct sigaction *old_action) __THROW ALIAS_OF(sigaction);

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct sigaction old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, number);
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, SA_RESTART)
                             : next.signal(number, handler);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler) __THROW ALIAS_OF(signal);

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                             : next.sysv_signal(number, handler);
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
