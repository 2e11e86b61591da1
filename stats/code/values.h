/* What is known of the registers and the stack at one place in a function, whichever way it was
 * reached. */
#pragma once

#include "stats/code/effects.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_NUMBER,
    VALUE_ON_STACK, /* an address, `number` bytes from the stack pointer on entry */
    VALUE_OF_SLOT,  /* what was loaded from the address `number` */
};

struct value {
    sources from;
    uint16_t kind;
    int32_t number;
};

enum { MOST_LOCALS = 24 };

struct values {
    struct value registers[REGISTERS + 1]; /* that of NO_REGISTER stays unknown */
    uint64_t written;                      /* the registers that were set since the last call */
    size_t local_count;
    struct local {
        int32_t offset;
        struct value value;
    } locals[MOST_LOCALS];
};

struct values values_on_entry(const struct processor *processor);

/* Takes a step that neither transfers control nor stores outside the stack; it skips those. */
void values_step(struct values *values, const struct processor *processor, const struct step *step);

void values_set_local(struct values *values, int32_t offset, struct value value);

/* Makes `values` hold for another way to the same place too. Returns whether they changed. */
bool values_join(struct values *values, const struct values *other);

/* What arithmetic on a value yields. */
static inline sources computed_from(sources from)
{
    return from & THE_BLOCK ? (from ^ THE_BLOCK) | IN_THE_BLOCK : from;
}
