#include "interpose/platform/cpu.h"

#include "stats/host/probe.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

enum { SYSCALL_INSTRUCTION_BYTES = 2, RED_ZONE_BYTES = 128 };

/* With a frame that unwinders can follow back to the first stack. gdb does so only from a function
 * with the second name. */
__asm__(".pushsection .text\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, @function\n"
        "cpu_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".type __morestack, @function\n"
        "__morestack:\n"
        "mov %rdx, %rsp\n"
        "mov %rdi, %rax\n"
        "mov %rsi, %rdi\n"
        "call *%rax\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size __morestack, . - __morestack\n"
        ".popsection");

long cpu_start_thread(void (*work)(void *context), void *context, void *top, long flags, int *id)
{
    register int *cleared_id __asm__("r10") = id;
    register void *argument __asm__("r12") = context;
    long result;
    __asm__ volatile("syscall\n\t"
                     "test %%eax, %%eax\n\t"
                     "jnz 1f\n\t"
                     "xor %%ebp, %%ebp\n\t"
                     "mov %%r12, %%rdi\n\t"
                     "call *%%rbx\n\t"
                     "xor %%edi, %%edi\n\t"
                     "mov %[exit], %%eax\n\t"
                     "syscall\n"
                     "1:"
                     : "=a"(result)
                     : "a"(SYS_clone), "D"(flags), "S"(top), "d"(id), "r"(cleared_id), "b"(work),
                       "r"(argument), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return result;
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

/* Code may be mapped for execution only. */
static bool is_system_call_at(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    return is_readable(address) && is_readable(address + 1) && code[0] == 0x0f && code[1] == 0x05;
}

/* A call that is to be restarted has been undone. No register tells: with FRED, the instruction
 * leaves rcx alone. */
static bool is_in_system_call(const mcontext_t *registers)
{
    uintptr_t address = cpu_instruction_address(registers);
    return is_system_call_at(address - SYSCALL_INSTRUCTION_BYTES) || is_system_call_at(address);
}

bool cpu_was_asleep(const mcontext_t *registers)
{
    return registers->gregs[REG_RAX] == -EINTR && is_in_system_call(registers);
}

bool cpu_may_be_in_call(const mcontext_t *registers, long number, const uintptr_t arguments[6])
{
    static const int places[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    (void)number;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if ((uintptr_t)registers->gregs[places[i]] != arguments[i])
            return false;
    return true;
}

void cpu_repeat_call(mcontext_t *registers, long number, uintptr_t first_argument)
{
    (void)first_argument;
    registers->gregs[REG_RAX] = number;
    registers->gregs[REG_RIP] -= SYSCALL_INSTRUCTION_BYTES;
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
    /* Those of a thread that waits in a system call hold only what earlier functions left. */
    const struct _libc_fpstate *state = registers->fpregs;
    if (!state || cpu_was_asleep(registers) ||
        is_system_call_at(cpu_instruction_address(registers)))
        return;
    const struct _fpx_sw_bytes *extent = (const struct _fpx_sw_bytes *)(state + 1) - 1;
    visit(context, state, extent->magic1 == FP_XSTATE_MAGIC1 ? extent->xstate_size : sizeof *state);
}
