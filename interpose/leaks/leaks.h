/* The leak scan: a conservative search for live blocks that the program can no longer reach.
 *
 * It is part of the final dump, takes no lock and calls no allocator. Unless the settings ask for
 * it, nothing here does anything.
 */
#pragma once

#include "interpose/shim.h"
#include "stats/host/scratch.h"

#pragma GCC visibility push(hidden)

/* Where the program's part of the exiting thread ends. Below lie the frames of exit() and of the
 * shim, whose unused slots still hold pointers from earlier calls. */
struct exit_point {
    uintptr_t stack_pointer; /* 0 until it is noted */
    uintptr_t saved_registers[6];
};

extern _Thread_local struct exit_point exit_point __attribute__((tls_model("initial-exec")));

/* Any register that the caller has used by now, it has saved in its own frame. */
static inline __attribute__((always_inline)) void leaks_note_exit(void)
{
    if (shim.settings.leaks && !shim.sandboxed && !shim_is_borrowed())
        __asm__ volatile("mov %%rsp, (%0)\n\tmov %%rbx, 8(%0)\n\tmov %%rbp, 16(%0)\n\t"
                         "mov %%r12, 24(%0)\n\tmov %%r13, 32(%0)\n\t"
                         "mov %%r14, 40(%0)\n\tmov %%r15, 48(%0)"
                         :
                         : "a"(&exit_point)
                         : "memory");
}

/* Stops the other threads, before the record is collected, so that it and the scan see one heap.
 * If a signal handler interrupted a heap call, there is no whole heap to see. Returns whether there
 * will be a scan. */
bool leaks_begin(bool interrupted);

/* Fills in process->leaks and the sites' lost figures, or adds a warning that says why not. Then it
 * lets the threads go. `process` may be NULL. */
void leaks_finish(struct process *process, struct scratch *scratch);

#pragma GCC visibility pop
