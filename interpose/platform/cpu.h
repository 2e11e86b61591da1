/* What the shim needs of the processor, beside the rules of unwinding. */
#pragma once

#include "stats/basics.h"

#include <elf.h>
#include <linux/audit.h>
#include <ucontext.h>

#ifndef __x86_64__
#error "heaptally runs on x86-64 only"
#endif

#define CPU_AUDIT_ARCH AUDIT_ARCH_X86_64 /* what a seccomp filter is told */

static inline long cpu_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

static inline void cpu_spin_once(void)
{
    __builtin_ia32_pause();
}

/* A counter that is cheaper to read than the clock. This many of its ticks are a few microseconds.
 */
enum { CPU_TICKS_IN_A_MOMENT = 8192 };

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whether a relocation fills its slot with a symbol's address. */
static inline bool cpu_binds_symbol(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* The stack pointer, and the registers that a call preserves. */
struct kept_registers {
    uintptr_t stack_pointer;
    uintptr_t others[6];
};

/* Any register that the caller has used by now, it has saved in its own frame. */
static inline __attribute__((always_inline)) void cpu_save_registers(struct kept_registers *kept)
{
    __asm__ volatile("mov %%rsp, (%0)\n\tmov %%rbx, 8(%0)\n\tmov %%rbp, 16(%0)\n\t"
                     "mov %%r12, 24(%0)\n\tmov %%r13, 32(%0)\n\t"
                     "mov %%r14, 40(%0)\n\tmov %%r15, 48(%0)"
                     :
                     : "a"(kept)
                     : "memory");
}

static inline uintptr_t cpu_stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
}

/* Calls `work` on the stack that ends at `top`. */
void cpu_call_on_stack(void (*work)(void *context), void *context, void *top);

/* Makes clone, with `id` for both kinds of id, and returns its result. The new thread calls `work`
 * on the stack that ends at `top`, and exits. */
long cpu_start_thread(void (*work)(void *context), void *context, void *top, long flags, int *id);

/* Where the shim's thread-local storage begins, from the thread pointer. */
intptr_t cpu_own_storage_offset(void);

/* For a signal handler that is installed without libc. */
void cpu_return_from_signal(void);

/* The rest are about a thread that a signal has interrupted. */

/* Whether it was asleep in a system call, which will now fail. */
bool cpu_was_asleep(const mcontext_t *registers);

static inline __attribute__((always_inline)) uintptr_t
cpu_instruction_address(const mcontext_t *registers)
{
    return (uintptr_t)registers->gregs[REG_RIP];
}

/* The lowest address of its stack that may be in use. */
uintptr_t cpu_stack_floor(const mcontext_t *registers);

/* Visits its registers that may hold a pointer. */
void cpu_visit_registers(const mcontext_t *registers,
                         void (*visit)(void *context, const void *words, size_t bytes),
                         void *context);
