#include "interpose/stacks/near_stack.h"

/* False if the slot does not fit among the witnesses. NULL needs none. */
static bool add_near_witness(struct near_stack *near, struct caller caller, const uintptr_t *slot,
                             bool is_pointer)
{
    uintptr_t distance = (uintptr_t)slot - (uintptr_t)caller.frame;
    if (!slot)
        return true;
    if (near->witness_count == NEAR_WITNESSES || distance % sizeof *slot ||
        distance / sizeof *slot > UINT16_MAX)
        return false;
    near->pointer_witnesses |= (uint8_t)(is_pointer << near->witness_count);
    near->witness_words[near->witness_count++] = (uint16_t)(distance / sizeof *slot);
    return true;
}

void near_stack_take(struct walk *walk, struct caller caller, struct near_stack *near)
{
    struct registers at = registers_of(caller);
    /* Where the frame pointer came from, until a frame depends on it. */
    const uintptr_t *bp_slot = &caller.frame[CALLER_BP_WORD];
    walk_begin(walk, at);
    *near = (struct near_stack){.height_bytes = walk->strayed ? 0 : walk->stack.seen.end - at.sp};
    for (const struct return_point *point = point_at(at.address);;) {
        struct step step = {.at = at, .point = point};
        uint8_t witness_count = near->witness_count;
        module_watch(point->module, point->address - 1);
        near->is_loaders |= near->frame_count < LOADER_FRAMES && module_is_loader(point->module);
        if (!point->own)
            near->points[near->frame_count++] = point;
        near->is_whole = point->rule.kind == RULE_END;
        /* A witness is read unchecked, and so must not rest on a guess. */
        if (near->is_whole || near->frame_count == NEAR_FRAMES || point->rule.kind == RULE_GUESS ||
            !walk_follow(walk, &step, &at))
            return;
        point = point_at(at.address);
        /* Only a slot that has shown itself to hold a return address is sure to be there again. */
        if ((!point->module && !point->follows_call) ||
            !add_near_witness(near, caller, step.point->rule.base_is_bp ? bp_slot : NULL, true) ||
            !add_near_witness(near, caller, step.sp_slot, true) ||
            !add_near_witness(near, caller, step.address_slot, false)) {
            near->pointer_witnesses &= (uint8_t)((1 << witness_count) - 1);
            near->witness_count = witness_count;
            return;
        }
        if (step.bp_slot || step.point->rule.base_is_bp)
            bp_slot = step.bp_slot;
    }
}
