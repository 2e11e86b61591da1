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

struct delivery {
    int number;
    siginfo_t *info; /* a handler that was installed behind our back may pass on neither */
    ucontext_t *context;
    uintptr_t handler;
};

static void run_handler(void *context)
{
    const struct delivery *delivery = context;
    function_in(delivery->handler)(delivery->number, delivery->info, delivery->context);
}

/* A signal that could not wait finds the thread on a stack that was not made for its handler. */
static void run_on_programs_stack(struct delivery *delivery)
{
    enum { CALLERS_BYTES = 256 };
    cpu_call_on_stack(run_handler, delivery,
                      (void *)((self.program_sp - CALLERS_BYTES) & ~(uintptr_t)15));
}

static __attribute__((noinline)) void deliver(int number, siginfo_t *info, ucontext_t *context)
{
    struct delivery delivery = {number, info, context, shared_read(&handlers[number])};
    if (info && context) {
        handlers_note_stack(&context->uc_stack);
        signal_recognise(info);
        if (self.inside && defer(delivery.handler, info, context))
            return;
        if (number == shim_settings.signal)
            take_snapshot_if_meant(delivery.handler, info);
    }
    if (!delivery.handler)
        return;
    if (self.inside && self.shim_top - cpu_stack_pointer() < SHIM_STACK_BYTES)
        run_on_programs_stack(&delivery);
    else
        run_handler(&delivery);
}

/* Under our own handler, or the few instructions that return from it, may lie the quick way. */
static inline __attribute__((always_inline)) bool is_unguarded(uintptr_t address,
                                                               const void *restorer)
{
    return (address >= (uintptr_t)__start_unguarded_code &&
            address < (uintptr_t)__stop_unguarded_code) ||
           address - (uintptr_t)restorer < CPU_RESTORER_BYTES;
}

/* The quick way has no time to say that it is running, and so cannot be waited for. Instead the
 * handler allocates as if it were another thread, the next of a few that take turns. If it never
 * returns, that one carries on. Each step here may itself be interrupted. */
UNGUARDED static void on_signal(int number, siginfo_t *info, void *context)
{
    static _Thread_local struct thread *volatile turns[4];
    static _Thread_local volatile unsigned turn;
    if (self.inside || !context ||
        !is_unguarded(cpu_instruction_address(&((ucontext_t *)context)->uc_mcontext),
                      __builtin_return_address(0))) {
        deliver(number, info, context);
        return;
    }
    struct record *record = shared_read(&own_record);
    struct thread *interrupted = self.thread;
    bool was_interrupted = self.is_interrupted;
    unsigned own_turn = turn;
    unsigned next_turn = (own_turn + 1) % COUNT_OF(turns);
    struct thread *stand_in = turns[next_turn];
    turns[own_turn] = interrupted;
    turn = next_turn;
    forget_loaded_values();
    self.thread = stand_in ? stand_in : &no_thread;
    self.is_interrupted = true;
    deliver(number, info, context);
    /* This is a child, about to end a call of its parent's. */
    if (record && record != shared_read(&own_record))
        backing_make_private(&record->backing);
    stand_in = self.thread;
    forget_loaded_values();
    self.thread = interrupted;
    self.is_interrupted = was_interrupted;
    forget_loaded_values();
    turns[next_turn] = stand_in;
    turn = own_turn;
}

void handlers_note_stack(const stack_t *stack)
{
    uintptr_t start = (uintptr_t)stack->ss_sp;
    self.signal_stack = stack->ss_flags & SS_DISABLE
                            ? (struct range){0}
                            : (struct range){start, start + stack->ss_size};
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
    struct sigaction inherited;
    eligible_signals = ~(FAULT_SIGNALS | signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    /* libc keeps the first few real-time signals for itself. */
    for (int number = __SIGRTMIN; number < SIGRTMIN; number++)
        eligible_signals &= ~signal_bit(number);
    if (shim_settings.signal && sandbox_allows(SYS_rt_sigaction, shim_settings.signal) &&
        next.sigaction(shim_settings.signal, NULL, &inherited) == 0)
        handlers_exchange(shim_settings.signal, &inherited, NULL);
}
