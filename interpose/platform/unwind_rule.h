/* How to get from a frame to its caller's, boiled down from the unwind tables to a few numbers. */
#pragma once

#include "interpose/platform/processor.h"
#include "interpose/platform/unwind_table.h"

enum rule_kind {
    RULE_END,      /* the outermost frame, or one that cannot be followed */
    RULE_DIRECT,   /* the caller's stack pointer is base + sp_offset */
    RULE_INDIRECT, /* it is stored at base + sp_offset, less sp_addend: a realigned frame */
    RULE_SIGNAL,   /* it is stored there too, followed by the interrupted instruction's address */
    RULE_LEAF, /* direct, in an interrupted frame whose return address is in the link register */
};

/* Where the caller's frame pointer is. */
enum saved_bp { BP_UNCHANGED, BP_BY_CALLER_SP, BP_BY_BASE };

struct rule {
    uint8_t kind;     /* enum rule_kind */
    uint8_t saved_bp; /* enum saved_bp */
    bool base_is_bp;  /* else the base is the stack pointer */
    int32_t sp_offset;
    int32_t sp_addend;
    int32_t bp_offset;
    int32_t address_offset; /* of the saved return address, from the caller's stack pointer */
};

/* The rule for the frame that will resume at `return_address`, in a file whose .eh_frame_hdr is
 * `header`, or NULL. Reads only that file's memory. One thread at a time, with the same `memory`.
 */
struct rule rule_decode(const struct segments *segments, const void *header,
                        uintptr_t return_address, struct scratch *memory);

struct registers {
    uintptr_t address; /* where the frame resumes */
    uintptr_t sp;
    uintptr_t bp;
};

static inline uintptr_t caller_address(struct caller caller)
{
    return caller_word(caller, CALLER_ADDRESS_WORD);
}

static inline struct registers registers_of(struct caller caller)
{
    return (struct registers){.address = caller_address(caller),
                              .sp = (uintptr_t)(caller.frame + CALLER_FRAME_WORDS),
                              .bp = caller.bp};
}

/* Where the address is kept at which the caller resumes. `sp_slot` is where its stack pointer was
 * read from, unless the rule is direct. */
static inline uintptr_t rule_address_slot(const struct rule *rule, uintptr_t caller_sp,
                                          const uintptr_t *sp_slot)
{
    return rule->kind == RULE_SIGNAL ? (uintptr_t)(sp_slot + 1)
                                     : caller_sp + (uintptr_t)rule->address_offset;
}

/* Where a signal's frame has the link register, if the processor has one. */
static inline uintptr_t signal_link_slot(const uintptr_t *sp_slot)
{
    return (uintptr_t)(sp_slot - 1);
}
