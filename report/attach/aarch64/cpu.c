/* Here the kernel has prepared a call's restart before the thread stops, and shows no sign of the
 * call. So what is known of it comes from the sleep that was seen just before. */
#include "report/attach/cpu.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

enum { SVC_BYTES = 4, NUMBER_REGISTER = 8, LINK_REGISTER = 30, BRANCH_TYPE_BITS = 0xc00 };

const struct cpu_facts cpu_facts = {EM_AARCH64,
                                    AUDIT_ARCH_AARCH64,
                                    {NT_PRFPREG, NT_ARM_SVE},
                                    "\x68\x11\x80\xd2\x01\x00\x00\xd4",
                                    8};

uint64_t cpu_pc(const cpu_registers *registers)
{
    return registers->pc;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
    return registers->sp;
}

int64_t cpu_result(const cpu_registers *registers)
{
    return (int64_t)registers->regs[0];
}

static bool is_in_call_of(const cpu_registers *registers, const struct sleep *sleep)
{
    return sleep->number >= 0 && registers->sp == sleep->sp &&
           (long)registers->regs[NUMBER_REGISTER] == sleep->number;
}

bool cpu_undo_interruption(cpu_registers *registers, const struct sleep *sleep)
{
    if (!is_in_call_of(registers, sleep) || registers->pc != sleep->pc ||
        cpu_result(registers) != -EINTR || sleep->number == SYS_close)
        return false;
    registers->regs[0] = sleep->arguments[0];
    registers->pc -= SVC_BYTES;
    return true;
}

bool cpu_was_asleep(const cpu_registers *registers, const struct sleep *sleep)
{
    return is_in_call_of(registers, sleep) && registers->pc == sleep->pc - SVC_BYTES;
}

static bool is_for_a_length_of_time(const struct sleep *sleep)
{
    const uint64_t *given = sleep->arguments;
    return sleep->number == SYS_nanosleep ||
           (sleep->number == SYS_clock_nanosleep && !(given[1] & TIMER_ABSTIME)) ||
           (sleep->number == SYS_futex && ((int)given[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
            given[3]);
}

cpu_registers cpu_before_call(const cpu_registers *registers, const struct sleep *sleep,
                              bool from_its_start)
{
    cpu_registers before = *registers;
    if (!from_its_start && cpu_was_asleep(registers, sleep) && is_for_a_length_of_time(sleep))
        before.regs[NUMBER_REGISTER] = SYS_restart_syscall;
    return before;
}

bool cpu_may_change_call(uint32_t instruction)
{
    const uint32_t svc = 0xd4000001;
    return instruction == svc;
}

GBytes *cpu_lay_out(const struct way_back *way_back, uint64_t top, uint64_t *sp)
{
    struct frame {
        siginfo_t info;
        ucontext_t context;
    } *frame = g_new0(struct frame, 1);
    const cpu_registers *registers = &way_back->registers;
    const struct user_fpsimd_struct *saved = g_bytes_get_data(way_back->vectors, NULL);
    mcontext_t *machine = &frame->context.uc_mcontext;
    memcpy(machine->regs, registers->regs, sizeof machine->regs);
    machine->sp = registers->sp;
    machine->pc = registers->pc;
    machine->pstate = registers->pstate;
    struct fpsimd_context vectors = {
        .head = {FPSIMD_MAGIC, sizeof vectors}, .fpsr = saved->fpsr, .fpcr = saved->fpcr};
    memcpy(vectors.vregs, saved->vregs, sizeof vectors.vregs);
    memcpy(machine->__reserved, &vectors, sizeof vectors);
    frame->context.uc_stack.ss_flags = STACK_FLAGS_UNCHANGED;
    memcpy(&frame->context.uc_sigmask, &way_back->blocked_signals,
           sizeof way_back->blocked_signals);
    *sp = (top - sizeof *frame) & ~(uint64_t)15;
    return g_bytes_new_take(frame, sizeof *frame);
}

cpu_registers cpu_for_call(const struct way_back *way_back, uint64_t sp, uint64_t function,
                           const uint64_t arguments[CALL_ARGUMENTS])
{
    cpu_registers call = way_back->registers;
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call.regs[i] = arguments[i];
    call.regs[LINK_REGISTER] = way_back->signal_return;
    call.pc = function;
    call.sp = sp;
    call.pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
    return call;
}

bool cpu_has_returned(const cpu_registers *registers, const struct way_back *way_back, uint64_t sp)
{
    return registers->pc == way_back->signal_return + cpu_facts.signal_return_bytes &&
           registers->sp == sp;
}

bool cpu_hold_back(pid_t thread, cpu_registers registers, const struct way_back *way_back)
{
    int number = SYS_getpid;
    registers.pc = way_back->signal_return;
    return registers_write(thread, &registers) &&
           ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL,
                  &(struct iovec){&number, sizeof number}) == 0;
}
