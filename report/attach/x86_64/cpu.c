#include "report/attach/cpu.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/syscall.h>

enum { RED_ZONE_BYTES = 128, SYSCALL_BYTES = 2, DIRECTION_FLAG = 0x400 };

/* The kernel's own results, for a call that it will start again. */
enum { RESTART = 512, RESTART_ALWAYS, RESTART_UNLESS_HANDLED, RESTART_WITH_REST = 516 };

/* Of an XSAVE area. */
enum { LEGACY_BYTES = 512, HEADER_BYTES = 64, NOTE_OFFSET = 464, XSAVE_ALIGNMENT = 64 };

const struct cpu_facts cpu_facts = {
    EM_X86_64, AUDIT_ARCH_X86_64, {NT_X86_XSTATE}, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9};

uint64_t cpu_pc(const cpu_registers *registers)
{
    return registers->rip;
}

uint64_t cpu_sp(const cpu_registers *registers)
{
    return registers->rsp;
}

int64_t cpu_result(const cpu_registers *registers)
{
    return (int64_t)registers->rax;
}

static bool is_in_call(const cpu_registers *registers)
{
    return (int64_t)registers->orig_rax >= 0;
}

static bool will_restart(const cpu_registers *registers)
{
    int64_t cause = -cpu_result(registers);
    return is_in_call(registers) &&
           ((cause >= RESTART && cause <= RESTART_UNLESS_HANDLED) || cause == RESTART_WITH_REST);
}

bool cpu_undo_interruption(cpu_registers *registers, const struct sleep *sleep)
{
    (void)sleep;
    if (!is_in_call(registers) || cpu_result(registers) != -EINTR ||
        registers->orig_rax == SYS_close)
        return false;
    registers->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    return true;
}

bool cpu_was_asleep(const cpu_registers *registers, const struct sleep *sleep)
{
    return will_restart(registers) && (long)registers->orig_rax == sleep->number &&
           registers->rip == sleep->pc && registers->rsp == sleep->sp;
}

cpu_registers cpu_before_call(const cpu_registers *registers, const struct sleep *sleep,
                              bool from_its_start)
{
    (void)sleep;
    cpu_registers before = *registers;
    before.orig_rax = UINT64_MAX;
    if (will_restart(registers)) {
        bool has_rest = cpu_result(registers) == -RESTART_WITH_REST && !from_its_start;
        before.rax = has_rest ? SYS_restart_syscall : registers->orig_rax;
        before.rip -= SYSCALL_BYTES;
    }
    return before;
}

bool cpu_may_change_call(uint32_t instruction)
{
    (void)instruction;
    return false;
}

/* The kernel takes no larger area than the thread's own, which may lack the last features. */
static uint32_t bytes_for(uint64_t features)
{
    uint32_t bytes = LEGACY_BYTES + HEADER_BYTES;
    for (unsigned feature = 2, size, offset, unused; features >> feature; feature++)
        if ((features >> feature & 1) &&
            __get_cpuid_count(0xd, feature, &size, &offset, &unused, &unused))
            bytes = MAX(bytes, offset + size);
    return bytes;
}

static void fill_context(ucontext_t *context, const struct way_back *way_back, uint64_t vectors)
{
    enum { HAS_XSAVE_AREA_AND_STRICT_SS = 7 };
    const cpu_registers *r = &way_back->registers;
    const unsigned long long in_order[] = {r->r8,
                                           r->r9,
                                           r->r10,
                                           r->r11,
                                           r->r12,
                                           r->r13,
                                           r->r14,
                                           r->r15,
                                           r->rdi,
                                           r->rsi,
                                           r->rbp,
                                           r->rbx,
                                           r->rdx,
                                           r->rax,
                                           r->rcx,
                                           r->rsp,
                                           r->rip,
                                           r->eflags,
                                           r->cs | r->ss << 48};
    memcpy(context->uc_mcontext.gregs, in_order, sizeof in_order);
    context->uc_flags = HAS_XSAVE_AREA_AND_STRICT_SS;
    context->uc_stack.ss_flags = STACK_FLAGS_UNCHANGED;
    context->uc_mcontext.fpregs = (fpregset_t)vectors;
    memcpy(&context->uc_sigmask, &way_back->blocked_signals, sizeof way_back->blocked_signals);
}

GBytes *cpu_lay_out(const struct way_back *way_back, uint64_t top, uint64_t *sp)
{
    struct frame {
        uint64_t return_address;
        ucontext_t context;
    } frame = {.return_address = way_back->signal_return};
    size_t saved_bytes;
    const char *saved = g_bytes_get_data(way_back->vectors, &saved_bytes);
    uint64_t features;
    memcpy(&features, saved + LEGACY_BYTES, sizeof features);
    const uint32_t end_mark = FP_XSTATE_MAGIC2;
    uint32_t bytes = MIN(bytes_for(features), (uint32_t)saved_bytes);
    struct _fpx_sw_bytes note = {
        FP_XSTATE_MAGIC1, bytes + (uint32_t)sizeof end_mark, features, bytes, {0}};

    uint64_t vectors =
        (top - RED_ZONE_BYTES - note.extended_size) & ~(uint64_t)(XSAVE_ALIGNMENT - 1);
    *sp = ((vectors - sizeof frame) & ~(uint64_t)15) - sizeof frame.return_address;
    fill_context(&frame.context, way_back, vectors);
    size_t offset = vectors - *sp;
    char *stack = g_malloc0(offset + note.extended_size);
    memcpy(stack, &frame, sizeof frame);
    memcpy(stack + offset, saved, bytes);
    memcpy(stack + offset + NOTE_OFFSET, &note, sizeof note);
    memcpy(stack + offset + bytes, &end_mark, sizeof end_mark);
    return g_bytes_new_take(stack, offset + note.extended_size);
}

cpu_registers cpu_for_call(const struct way_back *way_back, uint64_t sp, uint64_t function,
                           const uint64_t arguments[CALL_ARGUMENTS])
{
    cpu_registers call = way_back->registers;
    unsigned long long *const in_order[] = {&call.rdi, &call.rsi, &call.rdx,
                                            &call.rcx, &call.r8,  &call.r9};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        *in_order[i] = arguments[i];
    call.rip = function;
    call.rsp = sp;
    call.rax = 0;
    call.eflags &= ~(uint64_t)DIRECTION_FLAG;
    return call;
}

bool cpu_has_returned(const cpu_registers *registers, const struct way_back *way_back, uint64_t sp)
{
    return registers->rip == way_back->signal_return + cpu_facts.signal_return_bytes &&
           registers->rsp == sp + sizeof(uint64_t);
}

bool cpu_hold_back(pid_t thread, cpu_registers registers, const struct way_back *way_back)
{
    registers.orig_rax = SYS_getpid;
    registers.rip = way_back->signal_return;
    return registers_write(thread, &registers);
}
