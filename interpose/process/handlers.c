#include "interpose/process/handlers.h"

#include "interpose/dump/dump.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/lineage.h"
#include "interpose/loader/next.h"
#include "interpose/platform/deferral.h"
#include "interpose/platform/descriptors.h"
#include "interpose/platform/environment.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/sys.h"

/* The linker's names for the ends of that section. */
INTERNAL extern const char __start_unguarded_code[];
INTERNAL extern const char __stop_unguarded_code[];

/* Each is a handler's address with these two flags, in one word so that it needs no lock. */
#define TAKES_INFO (UINT64_C(1) << 63)
#define RUNS_ONCE (UINT64_C(1) << 62)
static uintptr_t handlers[NSIG];

static uint64_t eligible_signals;
static uint64_t wrapped_signals;          /* now or earlier */
static struct sigaction snapshot_default; /* as the program last set it */

typedef void handler_function(int number, siginfo_t *info, void *context);

static handler_function *function_in(uintptr_t handler)
{
    return (handler_function *)(handler & ~(TAKES_INFO | RUNS_ONCE));
}

static void forget_if_kin(void *sender)
{
    if (lineage_is_kin(*(pid_t *)sender))
        *(pid_t *)sender = -1;
}

static bool came_from_outside(const siginfo_t *info)
{
    pid_t sender = info->si_pid;
    if ((info->si_code != SI_USER && info->si_code != SI_QUEUE) || sender == (pid_t)SYS(getpid))
        return false;
    descriptors_apart_if_possible(forget_if_kin, &sender);
    return sender >= 0;
}

static void take_snapshot_if_meant(uintptr_t handler, const siginfo_t *info)
{
    if (self.inside || !dump_is_possible())
        return;
    if (handler & RUNS_ONCE)
        handlers_exchange(info->si_signo, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if ((!handler || came_from_outside(info)) && shim_start())
        dump_on_signal();
}

static handler_function on_signal;

static bool defer(uintptr_t handler, const siginfo_t *info, ucontext_t *context)
{
    struct sigaction action;
    if (((handler & RUNS_ONCE) && !sandbox_allows(SYS_rt_sigaction, info->si_signo)) ||
        !signal_defer(info, context, shared_read(&wrapped_signals)))
        return false;
    if ((handler & RUNS_ONCE) && next.sigaction(info->si_signo, NULL, &action) == 0) {
        action.sa_sigaction = on_signal;
        next.sigaction(info->si_signo, &action, NULL);
    }
    self.signal_waits = true;
    return true;
}

static inline __attribute__((always_inline)) void swap_threads(bool is_interrupted)
{
    struct thread *thread = self.thread;
    self.thread = self.other;
    self.other = thread;
    self.is_interrupted = is_interrupted;
}

/* The quick way has no time to say that it is running, and so cannot be waited for. Instead the
 * handler allocates as if it were another thread. If it never returns, the two stay swapped. */
UNGUARDED static void on_signal(int number, siginfo_t *info, void *context)
{
    uintptr_t handler = shared_read(&handlers[number]);
    uintptr_t address = 0;
    /* A handler that was installed behind our back may pass the signal on with neither. */
    if (info && context) {
        address = cpu_instruction_address(&((ucontext_t *)context)->uc_mcontext);
        signal_recognise(info);
        if (self.inside && defer(handler, info, context))
            return;
    }
    bool interrupts = !self.inside && address >= (uintptr_t)__start_unguarded_code &&
                      address < (uintptr_t)__stop_unguarded_code;
    struct record *record = shared_read(&own_record);
    if (interrupts)
        swap_threads(true);
    if (info && number == shim_settings.signal)
        take_snapshot_if_meant(handler, info);
    if (handler)
        function_in(handler)(number, info, context);
    if (!interrupts)
        return;
    if (record && record != shared_read(&own_record))
        backing_make_private(
            &record->backing); /* this is a child, about to end its parent's call */
    swap_threads(false);
}

static bool is_handler(sighandler_t function)
{
    return function != SIG_DFL && function != SIG_IGN;
}

/* Gives what the kernel is to have. */
static struct sigaction wrap(int number, struct sigaction action)
{
    if (action.sa_handler == SIG_DFL) {
        snapshot_default = action;
        shared_write(&handlers[number], 0);
        action = (struct sigaction){.sa_flags = SA_RESTART | SA_ONSTACK};
    } else {
        shared_write(&handlers[number], (uintptr_t)action.sa_handler |
                                            (action.sa_flags & SA_SIGINFO ? TAKES_INFO : 0) |
                                            (action.sa_flags & (int)SA_RESETHAND ? RUNS_ONCE : 0));
    }
    __atomic_fetch_or(&wrapped_signals, signal_bit(number), __ATOMIC_ACQ_REL);
    action.sa_sigaction = on_signal;
    action.sa_flags |= SA_SIGINFO;
    return action;
}

int handlers_exchange(int number, const struct sigaction *action, struct sigaction *old_action)
{
    if (number < 1 || number >= NSIG || !(eligible_signals & signal_bit(number)))
        return next.sigaction(number, action, old_action);
    uintptr_t old_handler = shared_read(&handlers[number]);
    struct sigaction old_default = snapshot_default;
    struct sigaction wrapped;
    bool wraps = action && action->sa_sigaction != on_signal &&
                 (is_handler(action->sa_handler) ||
                  (number == shim_settings.signal && action->sa_handler == SIG_DFL));
    if (wraps && !is_vfork_child()) {
        wrapped = wrap(number, *action);
        action = &wrapped;
    }
    int result = next.sigaction(number, action, old_action);
    if (result != 0 || !old_action || old_action->sa_sigaction != on_signal)
        return result;
    if (!old_handler) {
        *old_action = old_default;
    } else {
        old_action->sa_sigaction = function_in(old_handler);
        old_action->sa_flags &= old_handler & TAKES_INFO ? ~0 : ~SA_SIGINFO;
    }
    return 0;
}

void handlers_boot(void)
{
    static const int left_alone[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
                                     SIGKILL, SIGSEGV, SIGSTOP, SIGSYS};
    struct sigaction inherited;
    eligible_signals = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        eligible_signals &= ~signal_bit(left_alone[i]);
    /* libc keeps the first few real-time signals for itself. */
    for (int number = __SIGRTMIN; number < SIGRTMIN; number++)
        eligible_signals &= ~signal_bit(number);
    if (shim_settings.signal && sandbox_allows(SYS_rt_sigaction, shim_settings.signal) &&
        next.sigaction(shim_settings.signal, NULL, &inherited) == 0)
        handlers_exchange(shim_settings.signal, &inherited, NULL);
}
