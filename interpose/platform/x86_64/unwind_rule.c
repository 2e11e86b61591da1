/* The frames of x86-64, where a call pushes the return address. */
#include "interpose/platform/unwind_rule.h"

enum { WORD = sizeof(uintptr_t), RBP_NUMBER = 6, RIP_NUMBER = 16 };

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

struct rule rule_decode(const struct segments *segments, const void *header,
                        uintptr_t return_address, struct scratch *memory)
{
    struct unwind_table table = {segments, header, RIP_NUMBER, RBP_NUMBER, .link_register = -1};
    struct caller_recipes caller;
    /* A call that never returns may be the last instruction of its function. */
    if (!unwind_table_read(&table, return_address - 1, memory, &caller))
        return (struct rule){.kind = RULE_END};
    return rule_of(&caller);
}
