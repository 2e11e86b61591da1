/* The signal that stops a thread breaks off its sleep or poll. If the program goes on after the
 * scan, the thread must make that call again. */
#pragma once

#include "stats/basics.h"

#include <ucontext.h>

struct sleep_call {
    long number;
    uintptr_t arguments[6];
    uintptr_t stack_pointer;
    uintptr_t return_address; /* 0: the thread was in no call */
};

/* Asks the kernel about another thread, just before it is signalled. */
struct sleep_call sleep_call_of(int id);

/* For a signal's handler, if the thread was asleep. `seen` may be NULL, or out of date. A call that
 * is not known fails with EINTR, as for any signal. */
void sleep_again(ucontext_t *context, const struct sleep_call *seen);
