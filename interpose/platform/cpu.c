#include "interpose/platform/cpu.h"

#include <errno.h>
#include <signal.h>

enum { SYSCALL_INSTRUCTION_BYTES = 2, RED_ZONE_BYTES = 128 };

void cpu_call_on_stack(void (*work)(void *context), void *context, void *top)
{
    /* rbx survives the call, and so carries the way back. */
    __asm__ volatile("xchg %%rsp, %%rbx\n\t"
                     "call *%%rax\n\t"
                     "mov %%rbx, %%rsp"
                     : "+b"(top), "+a"(work), "+D"(context)
                     :
                     : "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc");
}

intptr_t cpu_own_storage_offset(void)
{
    static _Thread_local char landmark __asm__("storage_landmark") __attribute__((used));
    intptr_t offset_in_storage;
    __asm__("movq $storage_landmark@dtpoff, %0" : "=r"(offset_in_storage));
    return (intptr_t)&landmark - offset_in_storage - (intptr_t)__builtin_thread_pointer();
}

__attribute__((naked)) void cpu_return_from_signal(void)
{
    __asm__("mov $15, %eax\n\tsyscall"); /* rt_sigreturn */
}

static bool is_in_system_call(const mcontext_t *registers)
{
    /* The instruction leaves its end in rcx, and one that is to be restarted has been undone. */
    greg_t distance = registers->gregs[REG_RCX] - registers->gregs[REG_RIP];
    return distance == 0 || distance == SYSCALL_INSTRUCTION_BYTES;
}

bool cpu_was_asleep(const mcontext_t *registers)
{
    return is_in_system_call(registers) && registers->gregs[REG_RAX] == -EINTR;
}

uintptr_t cpu_stack_floor(const mcontext_t *registers)
{
    return (uintptr_t)registers->gregs[REG_RSP] - RED_ZONE_BYTES;
}

void cpu_visit_registers(const mcontext_t *registers,
                         void (*visit)(void *context, const void *words, size_t bytes),
                         void *context)
{
    visit(context, registers->gregs, (REG_RSP + 1) * sizeof(greg_t));
    /* No vector register is live in a system call. */
    const struct _libc_fpstate *state = registers->fpregs;
    if (!state || is_in_system_call(registers))
        return;
    const struct _fpx_sw_bytes *extent = (const struct _fpx_sw_bytes *)(state + 1) - 1;
    visit(context, state, extent->magic1 == FP_XSTATE_MAGIC1 ? extent->xstate_size : sizeof *state);
}
