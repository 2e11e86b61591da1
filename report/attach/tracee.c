#include "report/attach/tracee.h"

#include "stats/host/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, MOST_VECTOR_BYTES = 64 * KIB, MOST_ERRNO = 4095 };

/* PTRACE_SYSEMU, which an old glibc does not name on aarch64. */
#define DROP_NEXT_CALL ((enum __ptrace_request)31)

#define PATIENCE_US (10 * G_TIME_SPAN_SECOND)
#define LOCK_PATIENCE_US (5 * G_TIME_SPAN_MILLISECOND)
#define LOOK_US (20 * G_TIME_SPAN_MILLISECOND)

struct stop {
    enum { AT_REST, AT_SYSTEM_CALL, AT_SIGNAL, WITH_ITS_PROCESS, ENDED, TOO_LATE } kind;
    int signal;
};

static struct stop await_stop(pid_t thread, int64_t until_us)
{
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    sigprocmask(SIG_BLOCK, &news, NULL);
    int status;
    pid_t found;
    while ((found = waitpid(thread, &status, __WALL | WNOHANG)) == 0) {
        int64_t left_ns = (until_us - g_get_monotonic_time()) * MICROSECOND_NS;
        if (left_ns <= 0)
            return (struct stop){TOO_LATE, 0};
        sigtimedwait(&news, NULL, &(struct timespec){left_ns / SECOND_NS, left_ns % SECOND_NS});
    }
    if (found < 0 || !WIFSTOPPED(status))
        return (struct stop){ENDED, 0};
    if (status >> 16 == PTRACE_EVENT_STOP)
        return (struct stop){WSTOPSIG(status) == SIGTRAP ? AT_REST : WITH_ITS_PROCESS, 0};
    return WSTOPSIG(status) == SYSTEM_CALL_STOP ? (struct stop){AT_SYSTEM_CALL, 0}
                                                : (struct stop){AT_SIGNAL, WSTOPSIG(status)};
}

enum stop_result tracee_stop(struct tracee *tracee, const struct target *target, pid_t thread,
                             GError **error)
{
    *tracee = (struct tracee){.target = target, .thread = thread};
    /* An ignored SIGCHLD would not be sent. */
    (void)signal(SIGCHLD, SIG_DFL);
    if (thread_waits_in_long_writes(target, thread) ||
        !thread_may_be_stopped(thread, &tracee->sleep))
        return STOP_MISSED;
    if (ptrace(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACESYSGOOD) != 0) {
        if (errno == ESRCH || !thread_is_at_work(thread))
            return STOP_MISSED;
        target_explain_refusal(target, thread, error);
        return STOP_FAILED;
    }
    ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    struct stop stop = await_stop(thread, g_get_monotonic_time() + PATIENCE_US);
    tracee->stopped_us = g_get_monotonic_time();
    if (stop.kind == TOO_LATE) {
        fail(error, "its thread %d is stuck in the kernel; try again later", thread);
        return STOP_FAILED;
    }
    if (stop.kind != AT_REST || !registers_read(thread, &tracee->stopped)) {
        ptrace(PTRACE_DETACH, thread, 0, stop.signal);
        return STOP_MISSED;
    }
    if (cpu_undo_interruption(&tracee->stopped, &tracee->sleep))
        registers_write(thread, &tracee->stopped);
    return STOPPED;
}

static GBytes *read_vectors(pid_t thread, int set)
{
    static char room[MOST_VECTOR_BYTES];
    struct iovec bytes = {room, MOST_VECTOR_BYTES};
    return set && ptrace(PTRACE_GETREGSET, thread, set, &bytes) == 0
               ? g_bytes_new(room, bytes.iov_len)
               : NULL;
}

bool tracee_borrow(struct tracee *tracee, uint64_t signal_return)
{
    for (size_t i = 0; i < MOST_VECTOR_SETS; i++)
        tracee->vectors[i] = read_vectors(tracee->thread, cpu_facts.vector_sets[i]);
    /* rt_sigreturn makes the kernel forget how long a sleep has left. */
    tracee->way_back = (struct way_back){cpu_before_call(&tracee->stopped, &tracee->sleep, true),
                                         tracee->vectors[0], 0, signal_return};
    tracee->stack_top = cpu_sp(&tracee->stopped);
    uint64_t *blocked = &tracee->way_back.blocked_signals;
    return tracee->is_borrowed = tracee->vectors[0] && ptrace(PTRACE_GETSIGMASK, tracee->thread,
                                                              sizeof *blocked, blocked) == 0;
}

static uint64_t handled_signals(const struct tracee *tracee)
{
    return status_mask(tracee->thread, "SigCgt");
}

int tracee_idle_signal(const struct tracee *tracee)
{
    static const int ignored[] = {SIGURG, SIGWINCH, SIGCHLD};
    uint64_t taken = handled_signals(tracee) | status_mask(tracee->thread, "SigBlk");
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (!(taken & signal_in_mask(ignored[i])))
            return ignored[i];
    return 0;
}

/* A handler must not run in the middle of our call. The kernel queues a blocked signal again. */
static void hold_if_handled(struct tracee *tracee, int signal)
{
    uint64_t bit = signal_in_mask(signal);
    uint64_t blocked;
    if (tracee->takes_signals || !(handled_signals(tracee) & bit) ||
        ptrace(PTRACE_GETSIGMASK, tracee->thread, sizeof blocked, &blocked) != 0)
        return;
    blocked |= bit;
    tracee->held_signals |= bit;
    ptrace(PTRACE_SETSIGMASK, tracee->thread, sizeof blocked, &blocked);
}

/* The sender of a signal to this very thread may wait for an answer while the lock that we need is
 * taken, as a collector and setuid do. Then the handler has to run in the middle of our call. */
static struct stop await_stop_or_give_way(struct tracee *tracee, int64_t until_us)
{
    uint64_t *own_mask = &tracee->way_back.blocked_signals;
    for (;;) {
        struct sleep sleep;
        cpu_registers registers;
        struct stop stop =
            await_stop(tracee->thread, smaller(until_us, g_get_monotonic_time() + LOOK_US));
        if (stop.kind != TOO_LATE || g_get_monotonic_time() >= until_us)
            return stop;
        if (!thread_may_be_stopped(tracee->thread, &sleep) || sleep.number != SYS_futex ||
            (int)sleep.arguments[1] != FUTEX_WAIT_PRIVATE ||
            !(status_mask(tracee->thread, "SigPnd") & ~*own_mask))
            continue;
        ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0);
        stop = await_stop(tracee->thread, until_us);
        if (registers_read(tracee->thread, &registers) && cpu_sp(&registers) == sleep.sp) {
            tracee->takes_signals = true;
            ptrace(PTRACE_SETSIGMASK, tracee->thread, sizeof *own_mask, own_mask);
        }
        return stop;
    }
}

/* Lets it run, with `how`, to the next stop that is not for a signal other than `bell`. */
static struct stop advance_to(struct tracee *tracee, enum __ptrace_request how, int bell,
                              int64_t until_us)
{
    for (int signal = 0;;) {
        ptrace(how, tracee->thread, 0, signal);
        struct stop stop = await_stop_or_give_way(tracee, until_us);
        if (stop.kind != AT_SIGNAL || stop.signal == bell)
            return stop;
        hold_if_handled(tracee, signal = stop.signal);
    }
}

static struct stop advance(struct tracee *tracee, enum __ptrace_request how, int64_t until_us)
{
    return advance_to(tracee, how, 0, until_us);
}

static bool is_at_rest(struct stop stop)
{
    return stop.kind == AT_REST || stop.kind == WITH_ITS_PROCESS;
}

/* From a stop at a system call, where not all registers can be set. */
static bool come_to_rest(struct tracee *tracee)
{
    ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0);
    return is_at_rest(advance(tracee, PTRACE_CONT, g_get_monotonic_time() + PATIENCE_US));
}

static bool begin_call(struct tracee *tracee, const struct remote_call *call, uint64_t *sp)
{
    g_autoptr(GBytes) stack = cpu_lay_out(&tracee->way_back, tracee->stack_top, sp);
    cpu_registers registers = cpu_for_call(&tracee->way_back, *sp, call->function, call->arguments);
    return target_write(tracee->target, *sp, g_bytes_get_data(stack, NULL),
                        g_bytes_get_size(stack)) &&
           registers_write(tracee->thread, &registers);
}

static void note_result(struct remote_call *call, int64_t result, bool is_first)
{
    if (is_first)
        call->first_result = result;
    if (result < 0 && result >= -MOST_ERRNO)
        call->last_error = (int)-result;
}

/* A waiter that was woken must go on, or it would lose the wake-up of those behind it. */
static bool was_left_waiting(int64_t result)
{
    enum { RESTART = 512 };
    return result == -RESTART;
}

static bool await_bell(struct tracee *tracee, int bell, int64_t until_us)
{
    struct stop stop;
    do
        stop = advance_to(tracee, PTRACE_CONT, bell, until_us);
    while (is_at_rest(stop));
    return stop.kind == AT_SIGNAL;
}

enum ending { RETURNED, GIVEN_UP, LOST };

static enum ending follow_call(struct tracee *tracee, struct remote_call *call, uint64_t sp)
{
    int64_t until_us = g_get_monotonic_time() + PATIENCE_US;
    int64_t impatient_us = call->only_locks ? g_get_monotonic_time() + LOCK_PATIENCE_US : until_us;
    if (call->bell && !await_bell(tracee, call->bell, until_us))
        return LOST;
    for (int stops = 0;;) {
        bool is_in_call = stops % 2;
        struct stop stop = advance(tracee, PTRACE_SYSCALL, is_in_call ? impatient_us : until_us);
        bool is_impatient = stop.kind == TOO_LATE && is_in_call && call->only_locks;
        if (is_impatient) {
            ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0);
            stop = await_stop(tracee->thread, until_us);
        }
        cpu_registers registers;
        if (is_at_rest(stop))
            continue;
        if (stop.kind != AT_SYSTEM_CALL || !registers_read(tracee->thread, &registers))
            return LOST;
        if (!is_in_call && cpu_has_returned(&registers, &tracee->way_back, sp))
            return cpu_hold_back(tracee->thread, registers, &tracee->way_back) ? RETURNED : LOST;
        if (is_impatient && was_left_waiting(cpu_result(&registers)))
            return GIVEN_UP;
        if (is_in_call)
            note_result(call, cpu_result(&registers), stops == 1);
        stops++;
    }
}

bool tracee_call(struct tracee *tracee, struct remote_call *call)
{
    uint64_t sp;
    call->first_result = -ENOSYS;
    if (tracee->is_lost || !begin_call(tracee, call, &sp))
        return false;
    enum ending ending = follow_call(tracee, call, sp);
    tracee->is_lost = ending == LOST || !come_to_rest(tracee);
    return ending == RETURNED && !tracee->is_lost;
}

static void set_mask_back(struct tracee *tracee)
{
    uint64_t blocked;
    if (tracee->held_signals &&
        ptrace(PTRACE_GETSIGMASK, tracee->thread, sizeof blocked, &blocked) == 0) {
        blocked &= ~tracee->held_signals;
        ptrace(PTRACE_SETSIGMASK, tracee->thread, sizeof blocked, &blocked);
    }
}

void tracee_start_sleep_again(struct tracee *tracee)
{
    cpu_registers again = cpu_before_call(&tracee->stopped, &tracee->sleep, true);
    registers_write(tracee->thread, &again);
    uint32_t instruction = 0;
    target_read(tracee->target, cpu_pc(&again), &instruction, sizeof instruction);
    if (!cpu_may_change_call(instruction))
        return;
    /* That call is dropped before a filter sees it, and the thread comes to it afresh. */
    if (advance(tracee, DROP_NEXT_CALL, g_get_monotonic_time() + PATIENCE_US).kind ==
        AT_SYSTEM_CALL)
        registers_write(tracee->thread, &again);
    set_mask_back(tracee);
}

static void put_back(struct tracee *tracee)
{
    for (size_t i = 0; i < MOST_VECTOR_SETS && tracee->vectors[i]; i++)
        ptrace(PTRACE_SETREGSET, tracee->thread, cpu_facts.vector_sets[i],
               &(struct iovec){(void *)g_bytes_get_data(tracee->vectors[i], NULL),
                               g_bytes_get_size(tracee->vectors[i])});
    cpu_registers own = cpu_before_call(&tracee->stopped, &tracee->sleep, false);
    /* A signal that has come meanwhile must interrupt the sleep, and not just precede it. */
    bool must_interrupt = tracee->held_signals && cpu_was_asleep(&tracee->stopped, &tracee->sleep);
    if (!must_interrupt)
        set_mask_back(tracee);
    registers_write(tracee->thread, &own);
    if (must_interrupt) {
        advance(tracee, PTRACE_SYSCALL, g_get_monotonic_time() + PATIENCE_US);
        set_mask_back(tracee);
    }
}

int64_t tracee_release(struct tracee *tracee)
{
    if (tracee->is_borrowed && !tracee->is_lost)
        put_back(tracee);
    /* One that is lost and still runs is let go when we end. */
    ptrace(PTRACE_DETACH, tracee->thread, 0, 0);
    for (size_t i = 0; i < MOST_VECTOR_SETS; i++)
        g_clear_pointer(&tracee->vectors[i], g_bytes_unref);
    return g_get_monotonic_time() - tracee->stopped_us;
}
