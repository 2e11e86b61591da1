/* Going from a frame to its caller, without a fault however wrong a rule or a register is. */
#pragma once

#include "interpose/stacks/points.h"
#include "interpose/stacks/readable.h"

#include <string.h>

struct walk {
    struct own_stack stack; /* is kept from one walk to the next */
    struct range readable;
    uintptr_t link_slot; /* of the frame that a signal interrupted, until that is followed */
    bool strayed;        /* it has left the thread's own stack */
    uint8_t switches;    /* to another stack, by a frame pointer */
};

/* A frame, and the words that led on to its caller (NULL: not read). */
struct step {
    struct registers at;
    const struct return_point *point;
    const uintptr_t *sp_slot;
    const uintptr_t *address_slot;
    const uintptr_t *bp_slot;
};

static inline void walk_begin(struct walk *walk, struct registers at)
{
    walk->strayed =
        !range_holds_word(walk->stack.seen, at.sp) && !own_stack_extend(&walk->stack, at.sp);
    walk->switches = 0;
    /* What lies below is this walk's own frames, and will not stay as it is. */
    walk->readable =
        (struct range){at.sp, walk->strayed ? round_up(at.sp, PAGE_BYTES) : walk->stack.seen.end};
}

/* The two rare parts of walk_follow. */
bool walk_stray(struct walk *walk, uintptr_t address);
bool walk_guess(struct walk *walk, struct step *step, struct registers *caller);

static inline bool walk_read(struct walk *walk, uintptr_t address, const uintptr_t **slot,
                             uintptr_t *value)
{
    if (unlikely(!range_holds_word(walk->readable, address)) && !walk_stray(walk, address))
        return false;
    *slot = (const uintptr_t *)address;
    memcpy(value, *slot, sizeof *value);
    return true;
}

/* Turns the frame's registers into its caller's. False if the stack is not what the rule says. */
static inline bool walk_follow(struct walk *walk, struct step *step, struct registers *caller)
{
    const struct rule *rule = &step->point->rule;
    uintptr_t base = rule->base_is_bp ? step->at.bp : step->at.sp;
    caller->sp = base + (uintptr_t)rule->sp_offset;
    uintptr_t address_at = caller->sp + (uintptr_t)rule->address_offset;
    if (unlikely(rule->kind == RULE_LEAF)) {
        address_at = walk->link_slot;
        walk->link_slot = 0;
        walk->strayed = true; /* into a frame that this one will outlive */
    } else if (unlikely(rule->kind != RULE_DIRECT)) {
        if (rule->kind == RULE_GUESS)
            return walk_guess(walk, step, caller);
        if (!walk_read(walk, caller->sp, &step->sp_slot, &caller->sp))
            return false;
        caller->sp += (uintptr_t)rule->sp_addend;
        address_at = rule_address_slot(rule, caller->sp, step->sp_slot);
    }
    if (!walk_read(walk, address_at, &step->address_slot, &caller->address))
        return false;
    if (rule->saved_bp != BP_UNCHANGED) {
        uintptr_t from = rule->saved_bp == BP_BY_BASE ? base : caller->sp;
        if (!walk_read(walk, from + (uintptr_t)rule->bp_offset, &step->bp_slot, &caller->bp))
            return false;
    }
    if (unlikely(rule->kind == RULE_SIGNAL)) {
        caller->address++; /* like a return address, it now follows the instruction's start */
        walk->link_slot = signal_link_slot(step->sp_slot);
        return true;
    }
    caller->address = without_signature(caller->address);
    return caller->address != 0 && (caller->sp > step->at.sp || rule->kind == RULE_LEAF);
}
