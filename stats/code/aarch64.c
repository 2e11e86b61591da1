#include "stats/code/instruction.h"

#include <string.h>

enum { SP = 31, INSTRUCTION_BYTES = 4, PAGE_BITS = 12 };

static int field(uint32_t word, int lowest, int width)
{
    return (int)(word >> lowest & ((1U << width) - 1));
}

static int64_t signed_field(uint32_t word, int lowest, int width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, lowest, width) ^ sign) - sign;
}

/* In most places the stack pointer's number means zero. */
static int register_at(uint32_t word, int lowest)
{
    return field(word, lowest, 5) == SP ? NO_REGISTER : field(word, lowest, 5);
}

/* A result that goes to the zero register only sets flags. */
static void compute(struct instruction *out, uint32_t word, int first, int second)
{
    int target = register_at(word, 0);
    add_step(out, target == NO_REGISTER ? STEP_TEST : STEP_COMPUTE, target, first, second, 0);
}

static void translate_immediate(struct instruction *out, uint32_t word, int64_t address)
{
    int target = field(word, 0, 5);
    int group = field(word, 23, 3);
    if (group < 2) { /* adr, adrp */
        int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
        int64_t page = 1 << PAGE_BITS;
        add_set(out, target, word >> 31 ? (address & -page) + distance * page : address + distance);
    } else if (group == 2 && !(field(word, 29, 1) && target == SP)) {
        int64_t amount = field(word, 10, 12) << field(word, 22, 1) * 12;
        add_sum(out, target, field(word, 5, 5), field(word, 30, 1) ? -amount : amount);
    } else if (group == 5 && field(word, 29, 2) != 3 && target != SP) { /* movn, movz */
        add_set(out, target, field(word, 30, 1) ? field(word, 5, 16) : ~field(word, 5, 16));
    } else {
        compute(out, word, register_at(word, group == 5 ? 0 : 5), NO_REGISTER);
    }
}

static void translate_transfer(struct instruction *out, uint32_t word, int64_t address)
{
    if (field(word, 26, 5) == 0x05) {
        add_transfer(out, word >> 31 ? STEP_CALL : STEP_JUMP, NO_REGISTER,
                     address + signed_field(word, 0, 26) * INSTRUCTION_BYTES);
    } else if (field(word, 26, 5) == 0x0d || word >> 24 == 0x54) { /* cbz, tbz; b.cond */
        if (word >> 24 != 0x54)
            add_step(out, STEP_TEST, NO_REGISTER, register_at(word, 0), NO_REGISTER, 0);
        int width = field(word, 25, 1) ? 14 : 19;
        add_transfer(out, STEP_BRANCH, NO_REGISTER,
                     address + signed_field(word, 5, width) * INSTRUCTION_BYTES);
    } else if (word >> 25 == 0x6b) {
        static const enum step_kind kinds[] = {STEP_JUMP, STEP_CALL, STEP_RETURN, STEP_TRAP};
        add_transfer(out, kinds[field(word, 21, 2)], field(word, 5, 5), 0);
    } else if (word >> 21 == 0x6a1) { /* brk */
        add_transfer(out, STEP_TRAP, NO_REGISTER, 0);
    } else if (word >> 20 == 0xd53) { /* mrs */
        compute(out, word, NO_REGISTER, NO_REGISTER);
    }
}

static void access(struct instruction *out, uint32_t word, bool loads, int lowest, int index,
                   int64_t offset)
{
    int value = field(word, 26, 1) ? VECTOR : register_at(word, lowest);
    if (value == NO_REGISTER && !loads)
        add_set(out, SPARE, 0);
    add_step(out, loads ? STEP_LOAD : STEP_STORE, value == NO_REGISTER ? SPARE : value,
             field(word, 5, 5), index, offset);
}

static void translate_pair(struct instruction *out, uint32_t word)
{
    int size = field(word, 30, 2);
    int64_t bytes = 4 << (field(word, 26, 1) ? size : size / 2);
    int64_t offset = signed_field(word, 15, 7) * bytes;
    int64_t first = field(word, 23, 2) == 1 ? 0 : offset;
    /* A load into the base register must come last. */
    int which = field(word, 0, 5) == field(word, 5, 5);
    access(out, word, field(word, 22, 1), 10 * which, NO_REGISTER, first + which * bytes);
    access(out, word, field(word, 22, 1), 10 * !which, NO_REGISTER, first + !which * bytes);
    if (field(word, 23, 1) && out->count < COUNT_OF(out->steps))
        add_sum(out, field(word, 5, 5), field(word, 5, 5), offset);
}

static void translate_single(struct instruction *out, uint32_t word)
{
    bool is_vector = field(word, 26, 1);
    bool loads = field(word, 22, is_vector ? 1 : 2);
    int scale = is_vector && field(word, 23, 1) ? 4 : field(word, 30, 2);
    int64_t offset = signed_field(word, 12, 9);
    if (!is_vector && scale == 3 && field(word, 22, 2) == 2) /* a prefetch */
        return;
    if (field(word, 24, 1)) {
        access(out, word, loads, 0, NO_REGISTER, field(word, 10, 12) << scale);
    } else if (field(word, 21, 1)) { /* indexed, or else atomic */
        bool is_indexed = field(word, 10, 2) == 2;
        access(out, word, loads || !is_indexed, 0, is_indexed ? register_at(word, 16) : NO_REGISTER,
               0);
    } else {
        access(out, word, loads, 0, NO_REGISTER, field(word, 10, 2) == 1 ? 0 : offset);
        if (field(word, 10, 1))
            add_sum(out, field(word, 5, 5), field(word, 5, 5), offset);
    }
}

static void translate_memory(struct instruction *out, uint32_t word)
{
    int group = field(word, 28, 2);
    if (group == 3)
        translate_single(out, word);
    else if (group == 2)
        translate_pair(out, word);
    else if (group == 0) /* exclusive and ordered accesses, and whole vectors */
        access(out, word, field(word, 22, 1), 0, NO_REGISTER, 0);
}

static void translate_registers(struct instruction *out, uint32_t word)
{
    int target = register_at(word, 0);
    int first = register_at(word, 5);
    int second = register_at(word, 16);
    int group = field(word, 21, 8);
    if ((word & 0x7fe0ffe0) == 0x2a0003e0 && target != NO_REGISTER) { /* mov */
        (second == NO_REGISTER ? add_set(out, target, 0) : add_sum(out, target, second, 0));
    } else if (group == 0xd4 && target != NO_REGISTER) { /* csel and its kin */
        add_step(out, STEP_CHOOSE, target, first, second, 0);
    } else if (group == 0xd2) { /* ccmp */
        add_step(out, STEP_TEST, NO_REGISTER, first, NO_REGISTER, 0);
    } else if (group >= 0xd8) { /* a product and a sum */
        add_step(out, STEP_COMPUTE, SPARE, first, second, 0);
        compute(out, word, SPARE, register_at(word, 10));
    } else {
        compute(out, word, first, group == 0xd6 && field(word, 30, 1) ? NO_REGISTER : second);
    }
}

static void translate_vector(struct instruction *out, uint32_t word)
{
    if ((word & 0x9fff0fe0) == 0x0f000400) /* movi with 0 */
        add_set(out, VECTOR, 0);
    else if ((word & 0x7f3efc00) == 0x1e260000 && !field(word, 16, 1)) /* fmov from a vector */
        compute(out, word, VECTOR, NO_REGISTER);
    else if ((word & 0x7f3efc00) == 0x1e260000 || (word & 0xbfe0ec00) == 0x0e000c00) /* to one */
        add_step(out, STEP_CHOOSE, VECTOR, VECTOR, register_at(word, 5), 0);
}

static void decode(const uint8_t *code, int64_t address, struct instruction *out)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    out->length = INSTRUCTION_BYTES;
    out->count = 0;
    if (field(word, 26, 3) == 4)
        translate_immediate(out, word, address);
    else if (field(word, 26, 3) == 5)
        translate_transfer(out, word, address);
    else if (field(word, 27, 1) && !field(word, 25, 1))
        translate_memory(out, word);
    else if (field(word, 25, 3) == 5)
        translate_registers(out, word);
    else if (field(word, 25, 3) == 7)
        translate_vector(out, word);
}

const struct processor aarch64 = {decode, {0, 1, 2, 3, 4, 5}, 0, SP};
