/* Holding the other threads still for the leak scan, with a signal and no ptrace. It happens once,
 * in the final dump.
 *
 * The signal is the one that glibc keeps for setuid: a program can neither block nor handle it
 * through libc. A thread inside the shim stops when it steps out, so none that is stopped holds a
 * lock of the shim's or is half way through a heap call. One may hold a lock of the allocator's, as
 * in fork or at a thread's end. If a heap call seems to wait for that, it is let go and asked
 * again.
 */
#pragma once

#include "stats/basics.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

enum { SETXID_SIGNAL = 33 };

struct paused_thread {
    struct paused_thread *next;
    const mcontext_t *registers;
    uintptr_t pointer; /* its thread pointer */
    int id;
    bool may_hold_lock;
    bool is_let_go;
};

struct pause {
    const struct paused_thread *threads;
    bool complete; /* no other thread runs */
    int64_t duration_ns;
};

/* Gives up on threads that do not stop within 2 s of the last that did. The list lies on the
 * stopped threads' stacks, and lasts until pause_end. */
struct pause pause_others(void);
void pause_end(void);

/* Whether the thread was stopped in a system call, where no vector register is live. */
bool is_in_system_call(const mcontext_t *registers);

/* For a thread that has just stepped out of the shim. Returns whether it was stopped. */
bool pause_if_asked(void);

#pragma GCC visibility pop
