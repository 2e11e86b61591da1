/* Machine instructions, as far as they move values about. Each is a few steps that are the same for
 * every processor. Flags, widths and the contents of vectors are left out.
 *
 * They are decoded here because the shim's summary needs them too, and disassemblers allocate. */
#pragma once

#include "stats/basics.h"

enum {
    VECTOR = 32, /* stands for all vector and floating-point registers */
    SPARE,       /* carries a value from one step of an instruction to the next */
    REGISTERS,
    NO_REGISTER = REGISTERS,
    ARGUMENTS = 6,
    LONGEST_INSTRUCTION = 15,
};

enum step_kind {
    STEP_SET,     /* target = number */
    STEP_ADD,     /* target = first + number */
    STEP_COMPUTE, /* target = something made of first and second */
    STEP_CHOOSE,  /* target = first or second */
    STEP_TEST,    /* reads first and second */
    STEP_LOAD,    /* target = the memory at first + number, indexed by second */
    STEP_STORE,   /* that memory = target */
    STEP_CALL,    /* these three go to first, or else to number */
    STEP_JUMP,
    STEP_BRANCH,
    STEP_RETURN,
    STEP_TRAP,
};

struct step {
    enum step_kind kind;
    int target;
    int first;
    int second;
    int64_t number;
};

struct instruction {
    size_t length; /* 0 if it cannot be decoded */
    size_t count;
    struct step steps[4];
};

struct processor {
    /* `code` has LONGEST_INSTRUCTION bytes, which are linked at `address`. */
    void (*decode)(const uint8_t *code, int64_t address, struct instruction *instruction);
    int arguments[ARGUMENTS];
    int result;
    int stack_pointer;
};

extern const struct processor x86_64, aarch64;

static inline void add_step(struct instruction *instruction, enum step_kind kind, int target,
                            int first, int second, int64_t number)
{
    instruction->steps[instruction->count++] = (struct step){kind, target, first, second, number};
}

static inline void add_set(struct instruction *instruction, int target, int64_t number)
{
    add_step(instruction, STEP_SET, target, NO_REGISTER, NO_REGISTER, number);
}

static inline void add_sum(struct instruction *instruction, int target, int first, int64_t number)
{
    add_step(instruction, STEP_ADD, target, first, NO_REGISTER, number);
}

static inline void add_transfer(struct instruction *instruction, enum step_kind kind, int through,
                                int64_t address)
{
    add_step(instruction, kind, NO_REGISTER, through, NO_REGISTER, address);
}
