#include "interpose/scan/stop.h"

#include "interpose/heap/thread.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/cpu.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/signal_mask.h"
#include "interpose/scan/sleeps.h"
#include "stats/host/clock.h"
#include "stats/host/digits.h"
#include "stats/host/folder.h"
#include "stats/host/number_map.h"
#include "stats/host/procfs.h"
#include "stats/host/scratch.h"

#include <linux/futex.h>
#include <signal.h>
#include <string.h>

enum {
    HAS_RESTORER = 0x04000000,
    IO_WORKER_FLAG = 0x10,
    MOST_RETRIES = 25,
};

#define PATIENCE_NS (2 * SECOND_NS) /* since the last thread stopped */
#define FIRST_NAP_NS (50 * MICROSECOND_NS)
#define STUCK_NAP_NS MILLISECOND_NS /* few heap calls take longer */
#define LONGEST_NAP_NS (20 * MILLISECOND_NS)

/* libc's sigaction refuses this signal. */
struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct kernel_action libc_action;
static int stopping_pid; /* 0 outside the stop; a child forked during it has another */
static struct stopped_thread *stopped;
static int wakings;         /* what stopped threads sleep on */
static int finishing_calls; /* threads that were asked inside the shim, and have yet to stop */
static _Thread_local bool is_finishing_call;
WIPED_ON_FORK static int visitors; /* threads that may be reading the rest of this state */
static bool is_last_stop;

/* The calls that threads were in when they were asked. */
static struct {
    struct number_map by_id;
    struct scratch memory;
} sleeps = {.by_id.is_private = true};

static void nap(int64_t ns)
{
    SYS(nanosleep, &((struct timespec){ns / SECOND_NS, ns % SECOND_NS}), NULL);
}

static void list_as_stopped(struct stopped_thread *thread)
{
    thread->next = shared_read(&stopped);
    while (!__atomic_compare_exchange_n(&stopped, &thread->next, thread, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
}

static void wake_stopped(void)
{
    shared_add(&wakings, 1);
    SYS(futex, &wakings, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void stand_still(ucontext_t *context)
{
    const mcontext_t *registers = &context->uc_mcontext;
    bool was_asleep = cpu_was_asleep(registers);
    struct stopped_thread thread = {.registers = registers,
                                    .pointer = (uintptr_t)__builtin_thread_pointer(),
                                    .id = (int)SYS(gettid),
                                    .may_hold_lock = !was_asleep && !is_finishing_call};
    if (is_finishing_call)
        shared_add(&finishing_calls, -1);
    is_finishing_call = false;
    list_as_stopped(&thread);
    for (int seen = shared_read(&wakings);
         shared_read(&stopping_pid) && !shared_read(&thread.is_let_go);
         seen = shared_read(&wakings))
        SYS(futex, &wakings, FUTEX_WAIT_PRIVATE, seen, NULL);
    /* The signal broke off a sleep or a poll. At exit, the process ends before anyone notices. */
    if (was_asleep && is_last_stop)
        nap(PATIENCE_NS);
    else if (was_asleep)
        sleep_again(context, (struct sleep_call *)map_get(&sleeps.by_id, (uint64_t)thread.id));
}

static bool is_stopping(void)
{
    int pid = __atomic_load_n(&stopping_pid, __ATOMIC_SEQ_CST);
    return pid != 0 && pid == own_pid;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_QUEUE) {
        if (libc_action.flags & SA_SIGINFO)
            libc_action.handler(number, info, context);
    } else if (self.inside) {
        self.signal_waits = true; /* which leads to stop_if_asked */
        if (!is_finishing_call)
            shared_add(&finishing_calls, 1);
        is_finishing_call = true;
    } else {
        __atomic_add_fetch(&visitors, 1, __ATOMIC_SEQ_CST);
        if (is_stopping())
            stand_still(context);
        shared_add(&visitors, -1);
    }
}

static void ask_to_stop(long id)
{
    siginfo_t info = {.si_signo = SETXID_SIGNAL, .si_code = SI_QUEUE};
    SYS(rt_tgsigqueueinfo, own_pid, id, SETXID_SIGNAL, &info);
}

void stop_if_asked(void)
{
    if (is_stopping())
        ask_to_stop(SYS(gettid));
}

/* A first thread that has ended stays listed, and io_uring's workers run none of the program. */
static bool runs_no_code(int id)
{
    struct procfs_stat thread;
    return procfs_read_stat(0, procfs_of_thread(id, "stat").text, &thread) == 0 &&
           (thread.state == 'Z' || (thread.flags & IO_WORKER_FLAG));
}

enum standing { UNASKED, ASKED, STILL, LET_GO };

struct headcount {
    struct number_map standings;         /* by thread id */
    const struct stopped_thread *newest; /* of those that are marked STILL */
    int64_t listed;
    int64_t running;
};

static void note_sleep(int id)
{
    struct sleep_call *call = is_last_stop ? NULL : scratch_take(&sleeps.memory, 1, sizeof *call);
    if (call && map_put(&sleeps.by_id, (uint64_t)id, (uintptr_t)call))
        *call = sleep_call_of(id);
}

static void count_thread(void *context, const char *name)
{
    struct headcount *heads = context;
    int id = (int)digits_read(&name);
    uint64_t standing = id ? map_get(&heads->standings, (uint64_t)id) : STILL;
    heads->listed += id != 0;
    if (standing == STILL || (standing == ASKED && runs_no_code(id)))
        return;
    heads->running++;
    if (standing != ASKED && map_put(&heads->standings, (uint64_t)id, ASKED)) {
        note_sleep(id);
        ask_to_stop(id);
    }
}

/* Only threads that stood still before the listing count: any other may have started one more. */
static bool count_heads(struct headcount *heads)
{
    const struct stopped_thread *newest = shared_read(&stopped);
    for (const struct stopped_thread *thread = newest; thread != heads->newest;
         thread = thread->next)
        map_put(&heads->standings, (uint64_t)thread->id, STILL);
    heads->newest = newest;
    heads->listed = heads->running = 0;
    int folder = sys_open_at(AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return false;
    folder_visit(folder, count_thread, heads);
    SYS(close, folder);
    return heads->listed > 0;
}

/* Those that are let go leave the list, and the next count asks them again. */
static void let_lock_holders_go(struct headcount *heads)
{
    heads->newest = NULL;
    for (struct stopped_thread *thread = shared_swap(&stopped, NULL), *following; thread;
         thread = following) {
        following = thread->next;
        if (thread->may_hold_lock && map_put(&heads->standings, (uint64_t)thread->id, LET_GO))
            shared_write(&thread->is_let_go, true);
        else
            list_as_stopped(thread);
    }
    wake_stopped();
}

/* Ours stays in place afterwards, for signals that are still on their way. */
static bool take_signal(void)
{
    struct kernel_action old;
    const struct kernel_action action = {on_signal,
                                         SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
                                         cpu_return_from_signal, UINT64_MAX};
    if (SYS(rt_sigaction, SETXID_SIGNAL, NULL, &old, sizeof action.mask) < 0)
        return false;
    if (old.handler != on_signal)
        libc_action = old;
    return SYS(rt_sigaction, SETXID_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

struct stop stop_others(bool is_last)
{
    struct headcount heads = {.standings.is_private = true};
    struct stop stop = {0};
    int64_t started_ns = clock_now_ns();
    int64_t deadline_ns = started_ns + PATIENCE_NS;
    int retries = 0;
    is_last_stop = is_last;
    shared_write(&stopped, NULL);
    shared_write(&finishing_calls, 0);
    shared_write(&stopping_pid, own_pid);
    if (!take_signal() || !map_put(&heads.standings, (uint64_t)SYS(gettid), STILL))
        return stop;
    for (int64_t nap_ns = FIRST_NAP_NS; count_heads(&heads);
         nap_ns = smaller(2 * nap_ns, LONGEST_NAP_NS)) {
        /* A /proc of another pid namespace lists this thread under another number. */
        stop.complete = heads.running == 0 || heads.listed == 1;
        if (stop.threads != heads.newest)
            deadline_ns = clock_now_ns() + PATIENCE_NS;
        stop.threads = heads.newest;
        if (stop.complete || clock_now_ns() > deadline_ns)
            break;
        bool only_calls_run = heads.running <= shared_read(&finishing_calls);
        if (only_calls_run && nap_ns >= STUCK_NAP_NS && retries++ < MOST_RETRIES) {
            let_lock_holders_go(&heads);
            stop.threads = NULL;
        }
        nap(nap_ns);
    }
    map_release(&heads.standings);
    stop.duration_ns = clock_now_ns() - started_ns;
    return stop;
}

void resume_others(void)
{
    __atomic_store_n(&stopping_pid, 0, __ATOMIC_SEQ_CST);
    wake_stopped();
    if (is_last_stop)
        return;
    /* One that has yet to wake would sleep on through the next stop, unlisted. */
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while (__atomic_load_n(&visitors, __ATOMIC_SEQ_CST) > 0) {
        if (clock_now_ns() > deadline_ns)
            return;
        nap(FIRST_NAP_NS);
    }
    map_release(&sleeps.by_id);
    scratch_release(&sleeps.memory);
}
