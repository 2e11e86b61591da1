/* The frames of x86-64, where a call pushes the return address. */
#include "interpose/platform/unwind_rule.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t), RBP_NUMBER = 6, RSP_NUMBER = 7, RIP_NUMBER = 16 };

/* Whether `value` is loaded from near the caller's stack pointer, and how near. */
static bool is_saved_by(const struct recipe *value, const struct recipe *sp, int32_t *offset)
{
    size_t last = sp->load_count;
    *offset = (int32_t)((int64_t)value->offsets[last] - sp->offsets[last]);
    return value->base == sp->base && value->load_count == last + 1 &&
           value->offsets[last + 1] == 0 && (last == 0 || value->offsets[0] == sp->offsets[0]);
}

/* The same, from near the register that the caller's stack pointer is found by. */
static bool is_saved_by_base(const struct recipe *value, const struct recipe *sp, int32_t *offset)
{
    return is_saved_by(value, &(struct recipe){.base = sp->base}, offset);
}

static enum rule_kind kind_of(const struct caller_recipes *caller)
{
    const struct recipe *sp = &caller->sp;
    int32_t offset;
    if ((sp->base != STACK_POINTER && sp->base != FRAME_POINTER) || sp->load_count > 1)
        return RULE_END;
    if (is_saved_by(&caller->address, sp, &offset) && offset == -WORD)
        return sp->load_count ? RULE_INDIRECT : RULE_DIRECT;
    bool is_signal = sp->load_count && is_saved_by_base(&caller->address, sp, &offset) &&
                     offset == (int64_t)sp->offsets[0] + WORD;
    return is_signal ? RULE_SIGNAL : RULE_END;
}

static struct rule rule_of(const struct caller_recipes *caller)
{
    const struct recipe *sp = &caller->sp;
    struct rule rule = {.kind = (uint8_t)kind_of(caller)};
    if (rule.kind == RULE_END)
        return rule;
    rule.base_is_bp = sp->base == FRAME_POINTER;
    rule.sp_offset = sp->offsets[0];
    rule.address_offset = -WORD;
    rule.sp_addend = sp->offsets[1];
    if (is_saved_by_base(&caller->fp, sp, &rule.bp_offset))
        rule.saved_bp = BP_BY_BASE;
    else if (is_saved_by(&caller->fp, sp, &rule.bp_offset))
        rule.saved_bp = BP_BY_CALLER_SP;
    return rule;
}

bool rule_decode(const struct segments *segments, const void *header, uintptr_t return_address,
                 struct scratch *memory, struct rule *rule)
{
    struct unwind_table table = {segments,   header,     RIP_NUMBER,
                                 RSP_NUMBER, RBP_NUMBER, .link_register = -1};
    struct caller_recipes caller;
    /* A call that never returns may be the last instruction of its function. */
    if (!unwind_table_read(&table, return_address - 1, memory, &caller))
        return false;
    *rule = rule_of(&caller);
    return true;
}

enum { CALL = 0xe8, CALL_BYTES = 5, GROUP_5 = 0xff, INDIRECT_CALL = 2 };

/* From its opcode on. `operand` is its ModRM byte. */
static size_t indirect_call_bytes(const uint8_t *operand)
{
    int mode = operand[0] >> 6;
    bool has_index = mode != 3 && operand[0] % 8 == 4;
    bool has_no_base = mode == 0 && operand[has_index] % 8 == 5;
    return 2U + has_index + (mode == 1 ? 1U : mode == 2 || has_no_base ? 4U : 0U);
}

bool code_follows_call(const struct nearby_code *code)
{
    const uint8_t *end = (const uint8_t *)code + sizeof code->before;
    for (const uint8_t *at = code->before; at + 2 <= end; at++)
        if (at[0] == GROUP_5 && at[1] / 8 % 8 == INDIRECT_CALL &&
            at + indirect_call_bytes(at + 1) == end)
            return true;
    return end[-CALL_BYTES] == CALL;
}

bool rule_read_from_code(const struct nearby_code *code, struct rule *rule)
{
    enum { RETURN = 0xc3, POP = 0x58, POP_RSP = 0x5c, POP_RBP = 0x5d, HIGH_REGISTER = 0x41 };
    static const uint8_t add_byte_to_rsp[] = {0x48, 0x83, 0xc4};
    *rule = (struct rule){.kind = RULE_DIRECT, .sp_offset = WORD, .address_offset = -WORD};
    for (const uint8_t *at = code->after; at + 4 <= code->after + sizeof code->after; at++) {
        if (*at == RETURN)
            return true;
        if (memcmp(at, add_byte_to_rsp, sizeof add_byte_to_rsp) == 0 && at[3] <= INT8_MAX) {
            at += sizeof add_byte_to_rsp;
            rule->sp_offset += *at;
            continue;
        }
        bool is_high = *at == HIGH_REGISTER;
        at += is_high;
        if (*at / 8 != POP / 8 || (*at == POP_RSP && !is_high))
            return false;
        if (*at == POP_RBP && !is_high) {
            rule->saved_bp = BP_BY_BASE;
            rule->bp_offset = rule->sp_offset - WORD;
        }
        rule->sp_offset += WORD;
    }
    return false;
}

uintptr_t guessed_sp(const struct rule *rule, struct registers at)
{
    (void)rule;
    return at.sp;
}
