/* The registers of a thread that ptrace has stopped. Each processor has its own cpu.c. */
#pragma once

#include "report/arrays.h"
#include "report/attach/registers.h"

#include <signal.h>

enum { CALL_ARGUMENTS = 6, MOST_VECTOR_SETS = 2 };

/* What the kernel showed of a sleeping thread, just before it was stopped. */
struct sleep {
    long number; /* of its system call, or -1 */
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t sp;
    uint64_t pc;
};

extern const struct cpu_facts {
    uint16_t elf_machine;
    uint32_t audit_arch;
    int vector_sets[MOST_VECTOR_SETS]; /* for PTRACE_GETREGSET; only the first must exist */
    const char *signal_return;         /* the code that calls rt_sigreturn */
    size_t signal_return_bytes;
} cpu_facts;

uint64_t cpu_pc(const cpu_registers *registers);
uint64_t cpu_sp(const cpu_registers *registers);

/* At the end of a system call. */
int64_t cpu_result(const cpu_registers *registers);

/* Some calls, such as epoll_wait, fail when their thread is stopped. Returns whether this one has,
 * and then makes it start again. */
bool cpu_undo_interruption(cpu_registers *registers, const struct sleep *sleep);

/* Whether the thread was stopped in that sleep. */
bool cpu_was_asleep(const cpu_registers *registers, const struct sleep *sleep);

/* Gives registers that need no help from the kernel: those of a thread that was in a system call
 * are about to make it again. Unless `from_its_start`, a timed sleep goes on with the time that is
 * left.
 */
cpu_registers cpu_before_call(const cpu_registers *registers, const struct sleep *sleep,
                              bool from_its_start);

/* For a stopped thread's next instruction: whether it is a system call that the kernel may still
 * turn into restart_syscall, whatever the registers say. */
bool cpu_may_change_call(uint32_t instruction);

/* A stack from which a function returns into rt_sigreturn, which gives the thread this state. */
struct way_back {
    cpu_registers registers;
    GBytes *vectors; /* the first set */
    uint64_t blocked_signals;
    uint64_t signal_return; /* where that code is */
};

/* Lays it out below `top`, sparing what a function may use there. Returns the bytes, which begin at
 * `*sp`. */
GBytes *cpu_lay_out(const struct way_back *way_back, uint64_t top, uint64_t *sp);

cpu_registers cpu_for_call(const struct way_back *way_back, uint64_t sp, uint64_t function,
                           const uint64_t arguments[CALL_ARGUMENTS]);

/* At the start of a system call: whether it is the one that ends such a call. */
bool cpu_has_returned(const cpu_registers *registers, const struct way_back *way_back, uint64_t sp);

/* Turns that call into getpid, after which the thread would come to it again. */
bool cpu_hold_back(pid_t thread, cpu_registers registers, const struct way_back *way_back);

/* For a frame: the kernel refuses these flags, and so leaves the alternate stack as it is. */
enum { STACK_FLAGS_UNCHANGED = SS_ONSTACK | SS_DISABLE };
