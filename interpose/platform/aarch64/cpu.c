#include "interpose/platform/cpu.h"

#include "stats/host/probe.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

enum { INSTRUCTION_BYTES = 4, FIRST_KEPT_VECTOR = 8, KEPT_VECTORS = 8 };

#define SYSTEM_CALL_INSTRUCTION UINT32_C(0xd4000001)

/* With a frame that unwinders can follow back to the first stack. gdb does so only from a function
 * with the second name. */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, %function\n"
        "cpu_call_on_stack:\n"
        ".cfi_startproc\n"
        "hint 34\n" /* bti c */
        "stp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".type __morestack, %function\n"
        "__morestack:\n"
        "mov sp, x2\n"
        "mov x2, x0\n"
        "mov x0, x1\n"
        "blr x2\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size __morestack, . - __morestack\n"
        ".popsection");

/* Unwinders know a signal's frame by just these two instructions. */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        "nop\n" /* where they look for the call */
        ".globl cpu_return_from_signal\n"
        ".hidden cpu_return_from_signal\n"
        ".type cpu_return_from_signal, %function\n"
        "cpu_return_from_signal:\n"
        "mov x8, 139\n" /* rt_sigreturn */
        "svc 0\n"
        ".size cpu_return_from_signal, . - cpu_return_from_signal\n"
        ".popsection");

long cpu_start_thread(void (*work)(void *context), void *context, void *top, long flags, int *id)
{
    register long result __asm__("x0") = flags;
    register void *stack __asm__("x1") = top;
    register int *set_id __asm__("x2") = id;
    register int *cleared_id __asm__("x4") = id;
    register long number __asm__("x8") = SYS_clone;
    __asm__ volatile("svc 0\n\t"
                     "cbnz x0, 1f\n\t"
                     "mov x0, %[context]\n\t"
                     "mov x1, %[work]\n\t"
                     "mov x29, 0\n\t"
                     "blr x1\n\t"
                     "mov x0, 0\n\t"
                     "mov x8, %[exit]\n\t"
                     "svc 0\n"
                     "1:"
                     : "+&r"(result)
                     : "r"(stack), "r"(set_id), "r"(cleared_id),
                       "r"(number), [work] "r"(work), [context] "r"(context), [exit] "i"(SYS_exit)
                     : "memory");
    return result;
}

intptr_t cpu_own_storage_offset(void)
{
    static _Thread_local char landmark __asm__("storage_landmark") __attribute__((used));
    intptr_t offset_in_storage;
    __asm__("movz %0, :dtprel_g1:storage_landmark\n\tmovk %0, :dtprel_g0_nc:storage_landmark"
            : "=r"(offset_in_storage));
    return (intptr_t)&landmark - offset_in_storage - (intptr_t)__builtin_thread_pointer();
}

/* Code may be mapped for execution only. */
static bool is_system_call_at(uintptr_t address)
{
    return is_readable(address) && *(const uint32_t *)address == SYSTEM_CALL_INSTRUCTION;
}

bool cpu_was_asleep(const mcontext_t *registers)
{
    return registers->regs[0] == (uint64_t)-EINTR &&
           is_system_call_at(registers->pc - INSTRUCTION_BYTES);
}

bool cpu_may_be_in_call(const mcontext_t *registers, long number, const uintptr_t arguments[6])
{
    for (size_t i = 1; i < 6; i++)
        if (registers->regs[i] != arguments[i])
            return false;
    return (int)registers->regs[8] == number;
}

void cpu_repeat_call(mcontext_t *registers, long number, uintptr_t first_argument)
{
    (void)number;
    registers->regs[0] = first_argument;
    registers->pc -= INSTRUCTION_BYTES;
}

uintptr_t cpu_stack_floor(const mcontext_t *registers)
{
    return registers->sp;
}

/* The kernel lists the other registers in records, and goes on elsewhere if they do not fit. */
static const struct _aarch64_ctx *record_after(const struct _aarch64_ctx *record)
{
    return record->magic == EXTRA_MAGIC
               ? (const void *)((const struct extra_context *)record)->datap
               : (const void *)((const char *)record + record->size);
}

void cpu_visit_registers(const mcontext_t *registers,
                         void (*visit)(void *context, const void *words, size_t bytes),
                         void *context)
{
    visit(context, registers->regs, sizeof registers->regs);
    /* A call that is to be restarted has been undone. */
    bool is_in_call = cpu_was_asleep(registers) || is_system_call_at(registers->pc);
    for (const struct _aarch64_ctx *record = (const void *)registers->__reserved; record->magic;
         record = record_after(record)) {
        if (!is_in_call && (record->magic == FPSIMD_MAGIC || record->magic == SVE_MAGIC)) {
            visit(context, record, record->size);
        } else if (record->magic == FPSIMD_MAGIC) {
            /* Only the low halves of these are live in a call. */
            const struct fpsimd_context *vectors = (const void *)record;
            for (size_t i = 0; i < KEPT_VECTORS; i++)
                visit(context, &vectors->vregs[FIRST_KEPT_VECTOR + i], sizeof(uintptr_t));
        }
    }
}
