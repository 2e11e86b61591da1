/* How to get from a frame to its caller's, boiled down from the unwind tables to a few numbers. */
#pragma once

#include "interpose/platform/processor.h"
#include "interpose/platform/unwind_table.h"

enum rule_kind {
    RULE_END,      /* the outermost frame, or one that cannot be followed */
    RULE_DIRECT,   /* the caller's stack pointer is base + sp_offset */
    RULE_INDIRECT, /* it is stored at base + sp_offset, less sp_addend: a realigned frame */
    RULE_SIGNAL,   /* it is stored there too, followed by the interrupted instruction's address */
    RULE_LEAF,  /* direct, in an interrupted frame whose return address is in the link register */
    RULE_GUESS, /* there is no table, and the frame pointer may or may not lead to the caller */
};

/* Where the caller's frame pointer is. */
enum saved_bp { BP_UNCHANGED, BP_BY_CALLER_SP, BP_BY_BASE };

struct rule {
    uint8_t kind;     /* enum rule_kind */
    uint8_t saved_bp; /* enum saved_bp */
    bool base_is_bp;  /* else the base is the stack pointer */
    bool is_gos_call; /* a guess in Go's call of C, where that has set the frame pointer aside */
    int32_t sp_offset;
    int32_t sp_addend;
    int32_t bp_offset;
    int32_t address_offset; /* of the saved return address, from the caller's stack pointer */
};

/* The rule for the frame that will resume at `return_address`, in a file whose .eh_frame_hdr is
 * `header`, or NULL. False if that does not cover it. Reads only `segments`. One thread at a time,
 * with the same `memory`. */
bool rule_decode(const struct segments *segments, const void *header, uintptr_t return_address,
                 struct scratch *memory, struct rule *rule);

/* The code around a return address. What cannot be read is zero. */
struct nearby_code {
    uint8_t before[8];
    uint8_t after[24];
};

bool code_follows_call(const struct nearby_code *code);

/* For code without a table. If it only drops its frame and returns, or is of a known kind, that
 * shows the rule. */
bool rule_read_from_code(const struct nearby_code *code, struct rule *rule);

struct registers {
    uintptr_t address; /* where the frame resumes */
    uintptr_t sp;
    uintptr_t bp;
};

/* The stack pointer of a frame that was reached by a frame pointer. `at.sp` is the least it can be.
 */
uintptr_t guessed_sp(const struct rule *rule, struct registers at);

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
