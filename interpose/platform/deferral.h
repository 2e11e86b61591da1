/* Putting off a signal that the kernel has already handed to this thread.
 *
 * It is sent again, and stays blocked until its release. So the kernel still chooses the handler's
 * stack and mask, and only the siginfo has to be kept.
 */
#pragma once

#include "stats/basics.h"

#include <signal.h>

static inline uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* These report what the thread itself has just done, and cannot wait. */
#define FAULT_SIGNALS                                                                      \
    (signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGABRT) | signal_bit(SIGBUS) | \
     signal_bit(SIGFPE) | signal_bit(SIGSEGV) | signal_bit(SIGSYS))

/* From the signal's handler, which must then return. The signals in `companions` are blocked with
 * it, to keep their order. False if it cannot be put off. */
bool signal_defer(const siginfo_t *info, ucontext_t *context, uint64_t companions);

/* For each handler, first of all: if this signal was put off, it gets its own siginfo back. */
void signal_recognise(siginfo_t *info);

/* The handlers run before this returns, and may never come back. */
void signals_release(void);
