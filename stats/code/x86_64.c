#include "stats/code/instruction.h"

#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { ADD, OR, ADC, SBB, AND, SUB, XOR, CMP };
enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };
enum { WORD_BYTES = 8 };

/* What follows each opcode, in rows of 16: nothing (.), or a ModRM byte (m); an immediate of a
 * byte (b), two bytes (w), the operand's size up to four (z) or eight (v), or an address (a); a
 * ModRM byte and then b (B) or z (Z). No compiler emits those marked x. */
static const char plain_operands[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "xxxmxxxxzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xx.bxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxzzxbxxxx"
                                     "xxxx..mm......mm";
static const char escaped_operands[] = "mmmmx.xxxxx.xmxx"
                                       "mmmmmmmmmmmmmmmm"
                                       "xxxxxxxxmmmmmmmm"
                                       "x.x.xxxxxxxxxxxx"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "BBBBmmm.mmmmmmmm"
                                       "zzzzzzzzzzzzzzzz"
                                       "mmmmmmmmmmmmmmmm"
                                       "...mBmxx..xmBmmm"
                                       "mmmmmmmmmmBmmmmm"
                                       "mmBmBBBm........"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm";

/* An instruction taken apart. */
struct parts {
    uint8_t code[3 * LONGEST_INSTRUCTION]; /* with room for what a wrong one seems to have */
    size_t length;
    int rex;
    int map;
    int opcode;
    bool is_16_bit;
    bool has_f3;
    bool has_vex;
    int vex_register;
    int extension; /* ModRM's middle field, without REX */
    int reg;
    int rm; /* NO_REGISTER if the operand is in memory */
    int base;
    int index;
    bool is_relative;
    int64_t displacement;
    int64_t immediate;
};

static int take_byte(struct parts *parts)
{
    return parts->code[parts->length++];
}

static int64_t take_signed(struct parts *parts, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, parts->code + parts->length, bytes);
    parts->length += bytes;
    uint64_t sign = bytes ? UINT64_C(1) << (8 * bytes - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

static int extended(const struct parts *parts, int field, int rex_bit)
{
    return (field & 7) | (parts->rex & rex_bit ? 8 : 0);
}

static void take_vex(struct parts *parts, int escape)
{
    int first = take_byte(parts);
    int last = escape == 0xc5 ? first : take_byte(parts);
    parts->rex = ~first >> 5 & (escape == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
    parts->map = escape == 0xc5 ? MAP_0F : first & 3;
    parts->has_vex = true;
    parts->vex_register = ~last >> 3 & 15;
    parts->has_f3 = (last & 3) == 2;
    parts->length += escape == 0x62;
}

static bool is_prefix(int byte)
{
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || (byte & 0xfe) == 0xf2;
}

static void take_opcode(struct parts *parts)
{
    int byte = take_byte(parts);
    for (; is_prefix(byte) && parts->length < LONGEST_INSTRUCTION; byte = take_byte(parts)) {
        parts->is_16_bit |= byte == 0x66;
        parts->has_f3 |= byte == 0xf3;
    }
    if ((byte & 0xf0) == 0x40) {
        parts->rex = byte;
        byte = take_byte(parts);
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        take_vex(parts, byte);
        byte = take_byte(parts);
    } else if (byte == 0x0f) {
        byte = take_byte(parts);
        parts->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        byte = parts->map == MAP_0F ? byte : take_byte(parts);
    }
    parts->opcode = byte;
}

static void take_modrm(struct parts *parts)
{
    int modrm = take_byte(parts);
    int mode = modrm >> 6;
    parts->extension = modrm >> 3 & 7;
    parts->reg = extended(parts, parts->extension, REX_R);
    if (mode == 3) {
        parts->rm = extended(parts, modrm, REX_B);
        return;
    }
    bool has_index_byte = (modrm & 7) == RSP;
    int base = has_index_byte ? take_byte(parts) : modrm;
    if (has_index_byte && extended(parts, base >> 3, REX_X) != RSP)
        parts->index = extended(parts, base >> 3, REX_X);
    bool has_base = mode != 0 || (base & 7) != RBP;
    parts->base = has_base ? extended(parts, base, REX_B) : NO_REGISTER;
    parts->is_relative = !has_base && !has_index_byte;
    parts->displacement = take_signed(parts, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

static size_t immediate_bytes(const struct parts *parts, char operands)
{
    size_t sized = parts->is_16_bit && !(parts->rex & REX_W) ? 2 : 4;
    if (parts->map == MAP_PLAIN && (parts->opcode & 0xfe) == 0xf6 && parts->extension < 2)
        return parts->opcode & 1 ? sized : 1;
    switch (operands) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'z':
    case 'Z':
        return sized;
    case 'v':
        return parts->rex & REX_W ? WORD_BYTES : sized;
    default:
        return operands == 'a' ? WORD_BYTES : 0;
    }
}

static bool take_apart(struct parts *parts)
{
    take_opcode(parts);
    const char *forms[] = {plain_operands + parts->opcode, escaped_operands + parts->opcode, "m",
                           "B"};
    char operands = *forms[parts->map];
    if (operands == 'm' || operands == 'B' || operands == 'Z')
        take_modrm(parts);
    parts->immediate = take_signed(parts, immediate_bytes(parts, operands));
    return operands != 'x' && parts->length <= LONGEST_INSTRUCTION;
}

/* Returns the register that has the r/m operand. */
static int read_rm(struct instruction *out, const struct parts *parts)
{
    if (parts->rm != NO_REGISTER)
        return parts->rm;
    add_step(out, STEP_LOAD, SPARE, parts->base, parts->index, parts->displacement);
    return SPARE;
}

static void write_rm(struct instruction *out, const struct parts *parts, int source)
{
    if (parts->rm == NO_REGISTER)
        add_step(out, STEP_STORE, source, parts->base, parts->index, parts->displacement);
    else if (parts->rm != source)
        add_sum(out, parts->rm, source, 0);
}

/* `source` is NO_REGISTER for the immediate. */
static void calculate(struct instruction *out, int operation, int target, int source,
                      int64_t immediate)
{
    if (operation == CMP)
        add_step(out, STEP_TEST, NO_REGISTER, target, source, 0);
    else if (source == target && (operation == XOR || operation == SUB))
        add_set(out, target, 0);
    else if (source == NO_REGISTER && (operation == ADD || operation == SUB))
        add_sum(out, target, target, operation == ADD ? immediate : -immediate);
    else
        add_step(out, STEP_COMPUTE, target, target, source, 0);
}

static void calculate_in_rm(struct instruction *out, const struct parts *parts, int operation,
                            int source)
{
    int target = read_rm(out, parts);
    calculate(out, operation, target, source, parts->immediate);
    if (operation != CMP)
        write_rm(out, parts, target);
}

static void push(struct instruction *out, int source)
{
    add_sum(out, RSP, RSP, -WORD_BYTES);
    add_step(out, STEP_STORE, source, RSP, NO_REGISTER, 0);
}

static void pop(struct instruction *out, int target)
{
    add_step(out, STEP_LOAD, target, RSP, NO_REGISTER, 0);
    add_sum(out, RSP, RSP, WORD_BYTES);
}

static void load_address(struct instruction *out, const struct parts *parts)
{
    if (parts->index != NO_REGISTER)
        add_step(out, STEP_COMPUTE, parts->reg, parts->base, parts->index, 0);
    else if (parts->base != NO_REGISTER)
        add_sum(out, parts->reg, parts->base, parts->displacement);
    else
        add_set(out, parts->reg, parts->displacement);
}

/* Opcodes F6 and F7. */
static void translate_unary(struct instruction *out, const struct parts *parts)
{
    if (parts->extension < 4) {
        calculate_in_rm(out, parts, parts->extension < 2 ? CMP : XOR, NO_REGISTER);
        return;
    }
    calculate(out, AND, RAX, read_rm(out, parts), 0);
    add_step(out, STEP_COMPUTE, RDX, RAX, NO_REGISTER, 0);
}

/* Opcodes FE and FF. */
static void translate_indirect(struct instruction *out, const struct parts *parts)
{
    if (parts->extension < 2)
        calculate_in_rm(out, parts, XOR, NO_REGISTER);
    else if (parts->extension < 6)
        add_transfer(out, parts->extension < 4 ? STEP_CALL : STEP_JUMP, read_rm(out, parts), 0);
    else
        push(out, read_rm(out, parts));
}

static inline bool is_among(int opcode, const char *opcodes)
{
    for (; *opcodes; opcodes++)
        if ((uint8_t)*opcodes == opcode)
            return true;
    return false;
}

/* Those whose opcode has a register, an operation or a condition in its low bits. */
static bool translate_family(struct instruction *out, const struct parts *parts, int64_t next)
{
    int opcode = parts->opcode;
    int named = extended(parts, opcode, REX_B);
    if (opcode < 0x40 && opcode & 4)
        calculate(out, opcode >> 3, RAX, NO_REGISTER, parts->immediate);
    else if (opcode < 0x40 && opcode & 2)
        calculate(out, opcode >> 3, parts->reg, read_rm(out, parts), 0);
    else if (opcode < 0x40)
        calculate_in_rm(out, parts, opcode >> 3, parts->reg);
    else if (opcode < 0x60)
        (opcode < 0x58 ? push : pop)(out, named);
    else if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
        add_transfer(out, STEP_BRANCH, NO_REGISTER, next + parts->immediate);
    else if ((opcode & 0xf0) == 0xb0)
        add_set(out, named, parts->immediate);
    else if ((opcode & 0xfc) == 0x80)
        calculate_in_rm(out, parts, parts->extension, NO_REGISTER);
    else if ((opcode & 0xfc) == 0xd0 || (opcode & 0xfe) == 0xc0)
        calculate_in_rm(out, parts, XOR, (opcode & 0xfe) == 0xd2 ? RCX : NO_REGISTER);
    else
        return false;
    return true;
}

static void translate_plain(struct instruction *out, const struct parts *parts, int64_t next)
{
    int opcode = parts->opcode;
    if (translate_family(out, parts, next))
        return;
    if (is_among(opcode, "\x63\x8a\x8b")) {
        add_sum(out, parts->reg, read_rm(out, parts), 0);
    } else if (is_among(opcode, "\x86\x87\x88\x89")) {
        write_rm(out, parts, parts->reg);
    } else if (is_among(opcode, "\xc6\xc7")) {
        add_set(out, SPARE, parts->immediate);
        write_rm(out, parts, SPARE);
    } else if (opcode == 0x8d) {
        load_address(out, parts);
    } else if (is_among(opcode, "\x84\x85")) {
        calculate_in_rm(out, parts, CMP, parts->reg);
    } else if (is_among(opcode, "\x69\x6b")) {
        add_step(out, STEP_COMPUTE, parts->reg, read_rm(out, parts), NO_REGISTER, 0);
    } else if (is_among(opcode, "\x68\x6a")) {
        push(out, NO_REGISTER);
    } else if (is_among(opcode, "\xaa\xab")) { /* stos */
        add_step(out, STEP_STORE, RAX, RDI, NO_REGISTER, 0);
    } else if (opcode == 0xc9) { /* leave */
        add_sum(out, RSP, RBP, 0);
        pop(out, RBP);
    } else if (is_among(opcode, "\xe8\xe9\xeb")) {
        add_transfer(out, opcode == 0xe8 ? STEP_CALL : STEP_JUMP, NO_REGISTER,
                     next + parts->immediate);
    } else if (is_among(opcode, "\xc2\xc3\xcc\xf4")) {
        add_transfer(out, opcode < 0xcc ? STEP_RETURN : STEP_TRAP, NO_REGISTER, 0);
    } else if (is_among(opcode, "\xf6\xf7")) {
        translate_unary(out, parts);
    } else if (opcode >= 0xfe) {
        translate_indirect(out, parts);
    }
}

static void translate_vector(struct instruction *out, const struct parts *parts)
{
    int opcode = parts->map == MAP_0F ? parts->opcode : 0;
    bool is_in_memory = parts->rm == NO_REGISTER;
    if ((opcode == 0x7e && !parts->has_f3) ||
        (is_in_memory && is_among(opcode, "\x11\x13\x17\x29\x2b\x7f\xd6\xe7")))
        write_rm(out, parts, VECTOR);
    else if (is_among(opcode, "\x57\xef") && parts->rm == parts->reg)
        add_set(out, VECTOR, 0);
    else if (is_among(opcode, "\x2c\x2d\x50\xc5\xd7"))
        add_step(out, STEP_COMPUTE, parts->reg, VECTOR, NO_REGISTER, 0);
    else if (is_in_memory || is_among(opcode, "\x2a\x6e") || parts->map == MAP_0F3A)
        add_step(out, STEP_CHOOSE, VECTOR, VECTOR, read_rm(out, parts), 0);
}

static void translate_escaped(struct instruction *out, const struct parts *parts, int64_t next)
{
    int opcode = parts->opcode;
    int row = opcode & 0xf0;
    if (row == 0x80)
        add_transfer(out, STEP_BRANCH, NO_REGISTER, next + parts->immediate);
    else if (row == 0x40)
        add_step(out, STEP_CHOOSE, parts->reg, parts->reg, read_rm(out, parts), 0);
    else if (row == 0x90)
        write_rm(out, parts, NO_REGISTER);
    else if (is_among(opcode, "\x0b\xb9"))
        add_transfer(out, STEP_TRAP, NO_REGISTER, 0);
    else if (is_among(opcode, "\xb6\xb7\xb8\xbc\xbd\xbe\xbf"))
        add_step(out, STEP_COMPUTE, parts->reg, read_rm(out, parts), NO_REGISTER, 0);
    else if (opcode == 0xaf)
        calculate(out, AND, parts->reg, read_rm(out, parts), 0);
    else if (is_among(opcode, "\xb0\xb1\xc0\xc1\xc3")) /* cmpxchg, xadd, movnti */
        write_rm(out, parts, parts->reg);
    else if (opcode >= 0x10 && (opcode & 0xf8) != 0x18 && row != 0xa0 && row != 0xb0)
        translate_vector(out, parts);
}

static void decode(const uint8_t *code, int64_t address, struct instruction *out)
{
    struct parts parts = {.rm = NO_REGISTER, .base = NO_REGISTER, .index = NO_REGISTER};
    memcpy(parts.code, code, LONGEST_INSTRUCTION);
    out->count = 0;
    out->length = take_apart(&parts) ? parts.length : 0;
    int64_t next = address + (int64_t)parts.length;
    parts.displacement += parts.is_relative ? next : 0;
    if (!out->length)
        return;
    if (parts.map == MAP_PLAIN)
        translate_plain(out, &parts, next);
    else if (parts.map == MAP_0F)
        translate_escaped(out, &parts, next);
    else if (parts.has_vex && parts.opcode >= 0xf0) /* shlx and its kin */
        add_step(out, STEP_COMPUTE, parts.reg, read_rm(out, &parts), parts.vex_register, 0);
    else
        translate_vector(out, &parts);
}

const struct processor x86_64 = {decode, {RDI, RSI, RDX, RCX, R8, R9}, RAX, RSP};
