/* Code without a table may keep anything in its frame pointer. So a guess counts only if it leads
 * to a call in a file, at once or through generated code. */
#include "interpose/stacks/walk.h"

enum {
    LARGEST_FRAME_BYTES = MIB, /* what is further away is on another stack */
    MOST_SWITCHES = 8,
    LONGEST_GENERATED_RUN = 1 << 14,
};

/* What a frame pointer points to. */
struct frame_record {
    uintptr_t bp;
    uintptr_t address;
};

bool walk_stray(struct walk *walk, uintptr_t address)
{
    uintptr_t page = page_of(address);
    walk->strayed = true;
    if (range_holds_word(walk->stack.seen, address))
        walk->readable = walk->stack.seen;
    else if (address % sizeof address == 0 && is_readable(address))
        walk->readable = (struct range){page, page + PAGE_BYTES};
    else
        return false;
    return true;
}

static bool is_at_hand(const struct walk *walk, uintptr_t bp)
{
    return range_holds_word(walk->readable, bp) && range_holds_word(walk->readable, bp + sizeof bp);
}

static bool read_record(const struct walk *walk, uintptr_t bp, struct frame_record *record)
{
    if (bp % sizeof bp || bp < PAGE_BYTES)
        return false;
    if (is_at_hand(walk, bp))
        memcpy(record, (const void *)bp, sizeof *record);
    else if (!copy_if_readable(record, bp, sizeof *record))
        return false;
    record->address = without_signature(record->address);
    return true;
}

static bool is_on_same_stack(const struct walk *walk, uintptr_t sp, uintptr_t bp)
{
    return is_at_hand(walk, bp) || bp - sp + LARGEST_FRAME_BYTES < 2 * LARGEST_FRAME_BYTES;
}

static bool can_be_returned_to(const struct return_point *point)
{
    return point->follows_call || point->rule.kind == RULE_SIGNAL;
}

/* An interpreter may push return addresses that follow no call, so generated code cannot be told
 * from data by its looks. */
static bool leads_to_code(const struct walk *walk, uintptr_t bp, struct frame_record record)
{
    for (size_t run = 0; run < LONGEST_GENERATED_RUN; run++) {
        if (!module_is_at(NULL, record.address))
            return can_be_returned_to(point_at(record.address));
        if (run == 0 && point_is_generated(record.address))
            return true;
        if (record.address < PAGE_BYTES || is_on_same_stack(walk, bp, record.address) ||
            record.bp <= bp || !is_on_same_stack(walk, bp, record.bp))
            return false;
        bp = record.bp;
        if (!read_record(walk, bp, &record))
            return false;
    }
    return false;
}

/* That frame holds the goroutine, and how far below the top of its stack it left off. */
static uintptr_t goroutines_bp(struct walk *walk, uintptr_t sp)
{
    struct {
        uintptr_t goroutine;
        uintptr_t depth;
    } saved;
    struct range stack; /* is how a goroutine begins */
    walk->strayed = true;
    if (!copy_if_readable(&saved, sp, sizeof saved) ||
        !copy_if_readable(&stack, saved.goroutine, sizeof stack))
        return 0;
    return stack.end - saved.depth - sizeof sp;
}

bool walk_guess(struct walk *walk, struct step *step, struct registers *caller)
{
    uintptr_t bp = step->point->rule.is_gos_call ? goroutines_bp(walk, step->at.sp) : step->at.bp;
    const struct module *module = step->point->module;
    /* Go calls C on another stack, and leaves the frame pointer on its own. */
    bool switches = !is_on_same_stack(walk, step->at.sp, bp);
    struct frame_record record;
    if ((switches ? !module || walk->switches == MOST_SWITCHES : bp < step->at.sp) ||
        !read_record(walk, bp, &record))
        return false;
    if (is_at_hand(walk, bp)) {
        step->bp_slot = (const uintptr_t *)bp;
        step->address_slot = step->bp_slot + 1;
    }
    if ((switches && !module_is_at(module, record.address)) || !leads_to_code(walk, bp, record))
        return false;
    if (!is_at_hand(walk, bp)) {
        walk->strayed = true;
        walk->switches += switches;
        walk->readable = (struct range){page_of(bp), round_up(bp + sizeof record, PAGE_BYTES)};
    }
    *caller = (struct registers){record.address, bp + sizeof record, record.bp};
    caller->sp = guessed_sp(&point_at(record.address)->rule, *caller);
    return true;
}
