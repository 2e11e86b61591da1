/* Borrowing one thread of a running process, with ptrace.
 *
 * A function that it is made to call returns into rt_sigreturn, with a frame that holds the
 * thread's own state. We stop it there, and restore that state ourselves. Should we die, it finds
 * its way back alone.
 */
#pragma once

#include "report/attach/target.h"

struct tracee {
    const struct target *target;
    pid_t thread;
    struct sleep sleep;
    cpu_registers stopped; /* as it was found */
    int64_t stopped_us;

    /* From tracee_borrow on. */
    bool is_borrowed;
    bool is_lost; /* it has ended, or was left to finish a call by itself */
    struct way_back way_back;
    GBytes *vectors[MOST_VECTOR_SETS];
    uint64_t held_signals;
    bool takes_signals; /* holding them would have deadlocked it */
    uint64_t stack_top; /* below which calls run: at first, its own stack pointer */
};

enum stop_result { STOPPED, STOP_MISSED /* try again later */, STOP_FAILED };

enum stop_result tracee_stop(struct tracee *tracee, const struct target *target, pid_t thread,
                             GError **error);

/* Before the first call. `signal_return` is the address of cpu_facts.signal_return. */
bool tracee_borrow(struct tracee *tracee, uint64_t signal_return);

/* A signal that would do nothing to the borrowed thread, and that it does not block; or 0. */
int tracee_idle_signal(const struct tracee *tracee);

struct remote_call {
    uint64_t function;
    uint64_t arguments[CALL_ARGUMENTS];
    /* It does nothing before it has the one lock that it takes, so a long wait can be given up. */
    bool only_locks;
    /* A signal that it sends itself near its end, or 0. Until then its system calls need no stops.
     */
    int bell;

    /* What the function returns is lost, but not the results of its system calls. */
    int64_t first_result;
    int last_error;
};

/* Whether it has returned. If not, the thread is lost, unless the call `only_locks`. */
bool tracee_call(struct tracee *tracee, struct remote_call *call);

/* Makes a timed sleep start again when the thread is released, with no call of restart_syscall. */
void tracee_start_sleep_again(struct tracee *tracee);

/* Lets it go on from where it was stopped. Returns for how many microseconds that was. */
int64_t tracee_release(struct tracee *tracee);
