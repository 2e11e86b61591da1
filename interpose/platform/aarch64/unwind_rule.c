/* The frames of aarch64, where a call leaves the return address in x30. A function that makes calls
 * of its own saves it anywhere in its frame, perhaps signed. */
#include "interpose/platform/unwind_rule.h"

#include <signal.h>

enum { INSTRUCTION_BYTES = 4, FP_NUMBER = 29, LINK_NUMBER = 30, PC_NUMBER = 32 };

/* The tables say with this where signing begins and ends. Any address can be stripped, though. */
enum { NEGATE_RA_STATE = 0x2d };

#define IN_SIGNAL_FRAME(name) (int32_t)(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.name))

/* The kernel's code for leaving a handler has no table. */
static bool is_signal_return(const struct segments *segments, uintptr_t address)
{
    const uint32_t *code = (const uint32_t *)address;
    return range_holds_word(readable_segment(segments, address), address) &&
           code[0] == 0xd2801168 /* mov x8, rt_sigreturn */ && code[1] == 0xd4000001 /* svc 0 */;
}

/* Whether `value` is loaded from near the caller's stack pointer, and how near. */
static bool is_saved_by(const struct recipe *value, const struct recipe *sp, int32_t *offset)
{
    *offset = (int32_t)((int64_t)value->offsets[0] - sp->offsets[0]);
    return value->base == sp->base && value->load_count == 1 && value->offsets[1] == 0;
}

static struct rule rule_of(const struct caller_recipes *caller, bool is_interrupted)
{
    const struct recipe *sp = &caller->sp;
    const struct recipe *address = &caller->address;
    struct rule rule = {.base_is_bp = sp->base == FRAME_POINTER, .sp_offset = sp->offsets[0]};
    if ((sp->base != STACK_POINTER && sp->base != FRAME_POINTER) || sp->load_count > 0)
        return (struct rule){.kind = RULE_END};
    if (is_saved_by(address, sp, &rule.address_offset))
        rule.kind = RULE_DIRECT;
    else if (is_interrupted && address->base == LINK_REGISTER && address->load_count == 0)
        rule.kind = RULE_LEAF;
    if (is_saved_by(&caller->fp, sp, &rule.bp_offset))
        rule.saved_bp = BP_BY_CALLER_SP;
    return rule;
}

struct rule rule_decode(const struct segments *segments, const void *header,
                        uintptr_t return_address, struct scratch *memory)
{
    struct unwind_table table = {segments,  header,      PC_NUMBER,
                                 FP_NUMBER, LINK_NUMBER, NEGATE_RA_STATE};
    struct caller_recipes caller;
    /* A walk adds one to the address at which a signal came. */
    uintptr_t next = return_address - return_address % INSTRUCTION_BYTES;
    bool is_interrupted = next != return_address;
    if (is_signal_return(segments, next) ||
        (is_interrupted && is_signal_return(segments, next - INSTRUCTION_BYTES)))
        return (struct rule){.kind = RULE_SIGNAL,
                             .saved_bp = BP_BY_BASE,
                             .sp_offset = IN_SIGNAL_FRAME(sp),
                             .bp_offset = IN_SIGNAL_FRAME(regs[FP_NUMBER])};
    /* A call that never returns may be the last instruction of its function. */
    if (!unwind_table_read(&table, return_address - 1, memory, &caller))
        return (struct rule){.kind = RULE_END};
    return rule_of(&caller, is_interrupted);
}
