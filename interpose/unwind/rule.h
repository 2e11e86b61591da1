/* How to get from a frame to its caller's, boiled down from the unwind tables to a few numbers. */
#pragma once

#include "interpose/unwind/modules.h"

enum rule_kind {
    RULE_END,      /* the outermost frame, or one that cannot be followed */
    RULE_DIRECT,   /* the caller's rsp is base + sp_offset */
    RULE_INDIRECT, /* it is stored at base + sp_offset, less sp_addend: a realigned frame */
    RULE_SIGNAL,   /* it is stored there too, followed by the interrupted instruction's address */
};

/* Where the caller's rbp is. */
enum saved_bp { BP_UNCHANGED, BP_BY_CALLER_SP, BP_BY_BASE };

struct rule {
    uint8_t kind;     /* enum rule_kind */
    uint8_t saved_bp; /* enum saved_bp */
    bool base_is_bp;  /* else the base is rsp */
    int32_t sp_offset;
    int32_t sp_addend;
    int32_t bp_offset;
};

/* The rule for the frame that will resume at `return_address`, which lies in `module`. Reads only
 * that module's memory. Makes no system call. One thread at a time. */
struct rule rule_decode(const struct module *module, uintptr_t return_address);
