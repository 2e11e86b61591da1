/* aarch64's part of cpu.h. */
#pragma once

#include "stats/basics.h"

#include <elf.h>
#include <linux/audit.h>
#include <ucontext.h>

#define CPU_AUDIT_ARCH AUDIT_ARCH_AARCH64 /* what a seccomp filter is told */

enum {
    CPU_RESTORER_BYTES = 8,           /* of the code that a signal's handler returns to */
    CPU_KEEPS_CALL_ARGUMENTS = false, /* all of them, in their registers, after a system call */
    CPU_STORAGE_IS_ABOVE = true,      /* the thread pointer, and the thread's descriptor below */
};

static inline long cpu_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* `yield` does nothing on most cores, and this takes about as long as x86's `pause`. */
static inline void cpu_spin_once(void)
{
    __asm__ volatile("isb");
}

static inline uint64_t cpu_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* Its rate is anything from 1 MHz to 1 GHz. */
static inline uint64_t cpu_ticks_in_a_moment(void)
{
    uint64_t ticks_in_a_second;
    __asm__("mrs %0, cntfrq_el0" : "=r"(ticks_in_a_second));
    return ticks_in_a_second >> 18;
}

enum { CPU_COPY_RELOCATION = R_AARCH64_COPY };

static inline bool cpu_binds_symbol(uint32_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

/* Compilers keep pointers in d8 to d15 too, when they run out of other registers. */
struct kept_registers {
    uintptr_t stack_pointer;
    uintptr_t others[19];
};

static inline __attribute__((always_inline)) void cpu_save_registers(struct kept_registers *kept)
{
    register struct kept_registers *place __asm__("x0") = kept;
    __asm__ volatile("mov x1, sp\n\tstp x1, x19, [%0]\n\tstp x20, x21, [%0, 16]\n\t"
                     "stp x22, x23, [%0, 32]\n\tstp x24, x25, [%0, 48]\n\t"
                     "stp x26, x27, [%0, 64]\n\tstp x28, x29, [%0, 80]\n\t"
                     "stp d8, d9, [%0, 96]\n\tstp d10, d11, [%0, 112]\n\t"
                     "stp d12, d13, [%0, 128]\n\tstp d14, d15, [%0, 144]"
                     :
                     : "r"(place)
                     : "x1", "memory");
}

static inline uintptr_t cpu_stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}

static inline __attribute__((always_inline)) uintptr_t
cpu_instruction_address(const mcontext_t *registers)
{
    return registers->pc;
}
