/* x86-64's part of cpu.h. */
#pragma once

#include "stats/basics.h"

#include <elf.h>
#include <linux/audit.h>
#include <ucontext.h>

#define CPU_AUDIT_ARCH AUDIT_ARCH_X86_64 /* what a seccomp filter is told */

enum {
    CPU_RESTORER_BYTES = 9,          /* of the code that a signal's handler returns to */
    CPU_KEEPS_CALL_ARGUMENTS = true, /* all of them, in their registers, after a system call */
    CPU_STORAGE_IS_ABOVE = false, /* the thread pointer, which points to the thread's descriptor */
};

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

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t cpu_ticks_in_a_moment(void)
{
    return 8192;
}

enum { CPU_COPY_RELOCATION = R_X86_64_COPY };

static inline bool cpu_binds_symbol(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

struct kept_registers {
    uintptr_t stack_pointer;
    uintptr_t others[6];
};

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

static inline __attribute__((always_inline)) uintptr_t
cpu_instruction_address(const mcontext_t *registers)
{
    return (uintptr_t)registers->gregs[REG_RIP];
}
