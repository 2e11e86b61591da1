/* The frames of aarch64, where a call leaves the return address in x30. A function that makes calls
 * of its own saves it anywhere in its frame, perhaps signed. */
#include "interpose/platform/unwind_rule.h"

#include <signal.h>
#include <string.h>

enum { INSTRUCTION_BYTES = 4, FP_NUMBER = 29, LINK_NUMBER = 30, SP_NUMBER = 31, PC_NUMBER = 32 };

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

bool rule_decode(const struct segments *segments, const void *header, uintptr_t return_address,
                 struct scratch *memory, struct rule *rule)
{
    struct unwind_table table = {segments,  header,      PC_NUMBER,      SP_NUMBER,
                                 FP_NUMBER, LINK_NUMBER, NEGATE_RA_STATE};
    struct caller_recipes caller;
    /* A walk adds one to the address at which a signal came. */
    uintptr_t next = return_address - return_address % INSTRUCTION_BYTES;
    bool is_interrupted = next != return_address;
    if (is_signal_return(segments, next) ||
        (is_interrupted && is_signal_return(segments, next - INSTRUCTION_BYTES))) {
        *rule = (struct rule){.kind = RULE_SIGNAL,
                              .saved_bp = BP_BY_BASE,
                              .sp_offset = IN_SIGNAL_FRAME(sp),
                              .bp_offset = IN_SIGNAL_FRAME(regs[FP_NUMBER])};
        return true;
    }
    /* A call that never returns may be the last instruction of its function. */
    if (!unwind_table_read(&table, return_address - 1, memory, &caller))
        return false;
    *rule = rule_of(&caller, is_interrupted);
    return true;
}

static uint32_t instruction_at(const uint8_t *bytes)
{
    uint32_t instruction;
    memcpy(&instruction, bytes, sizeof instruction);
    return instruction;
}

bool code_follows_call(const struct nearby_code *code)
{
    uint32_t last = instruction_at(code->before + sizeof code->before - INSTRUCTION_BYTES);
    return (last & 0xfc000000) == 0x94000000 /* bl */ ||
           (last & 0xfefff000) == 0xd63f0000 /* blr, also with authentication */;
}

/* runtime.asmcgocall, as it goes back to the goroutine's stack. */
static bool is_gos_call(const struct nearby_code *code)
{
    uint32_t next[5];
    memcpy(next, code->after, sizeof next);
    return next[1] == 0xf94003fc /* ldr x28, [sp] */ &&
           next[3] == 0xf9400785 /* ldr x5, [x28, 8] */ &&
           next[4] == 0xf94007e6 /* ldr x6, [sp, 8] */;
}

bool rule_read_from_code(const struct nearby_code *code, struct rule *rule)
{
    if (is_gos_call(code)) {
        *rule = (struct rule){.kind = RULE_GUESS, .base_is_bp = true, .is_gos_call = true};
        return true;
    }
    uint32_t first = instruction_at(code->after);
    int32_t frame_bytes = (int32_t)(first >> 15 & 0x3f) * 8;
    *rule = (struct rule){.kind = RULE_DIRECT,
                          .saved_bp = BP_BY_BASE,
                          .sp_offset = frame_bytes,
                          .address_offset = 8 - frame_bytes};
    return (first & 0xffe07fff) == 0xa8c07bfd /* ldp x29, x30, [sp], frame_bytes */ &&
           instruction_at(code->after + INSTRUCTION_BYTES) == 0xd65f03c0 /* ret */;
}

/* A frame record may lie anywhere in the callee's frame. But this frame's own pointer shows where
 * its record is, and its rule how far up that is. */
uintptr_t guessed_sp(const struct rule *rule, struct registers at)
{
    if (rule->kind != RULE_DIRECT || rule->base_is_bp || rule->saved_bp == BP_UNCHANGED)
        return at.sp;
    int64_t height = rule->bp_offset + (rule->saved_bp == BP_BY_BASE ? 0L : rule->sp_offset);
    return higher(at.sp, at.bp - (uintptr_t)height);
}
