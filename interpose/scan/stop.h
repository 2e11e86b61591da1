/* Holding the other threads still for the leak scan, with a signal and no ptrace. It happens in a
 * dump, and so one at a time.
 *
 * The signal is SETXID_SIGNAL. A thread inside the shim stops when it steps out, so none that is
 * stopped holds a lock of the shim's or is half way through a heap call. One may hold a lock of the
 * allocator's, as in fork or at a thread's end. If a heap call seems to wait for that, it is let go
 * and asked again.
 */
#pragma once

#include "stats/basics.h"

#include <ucontext.h>

struct stopped_thread {
    struct stopped_thread *next;
    const mcontext_t *registers;
    uintptr_t pointer; /* its thread pointer */
    int id;
    bool may_hold_lock;
    bool is_let_go;
};

struct stop {
    const struct stopped_thread *threads;
    bool complete; /* no other thread runs */
    int64_t duration_ns;
};

/* Gives up on threads that do not stop within 2 s of the last that did. The list lies on the
 * stopped threads' stacks, and lasts until resume_others. Unless it `is_last`, calls that the
 * signal breaks off are made again. */
struct stop stop_others(bool is_last);
void resume_others(void);

/* For a thread that has just stepped out of the shim. */
void stop_if_asked(void);
