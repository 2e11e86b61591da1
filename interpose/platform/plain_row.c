#include "interpose/platform/plain_row.h"

#include <string.h>

/* DWARF's numbers. The first three have their operand in the low six bits. */
enum opcode {
    ADVANCE = 0x40,
    SAVE = 0x80,
    RESTORE = 0xc0,
    NOTHING = 0,
    ADVANCE_1 = 2,
    ADVANCE_2 = 3,
    ADVANCE_4 = 4,
    LOSE = 7,
    REMEMBER_ROW = 10,
    RECALL_ROW = 11,
    SET_FRAME = 12,
    SET_FRAME_BASE = 13,
    SET_FRAME_OFFSET = 14,
    ARGUMENTS_SIZE = 0x2e,
};

enum { OPERAND_MASK = 0x3f, RELATIVE_4_BYTES = 0x1b, MOST_REMEMBERED = 4, NUMBER_BITS = 21 };

/* Instead of an offset from the caller's stack pointer. */
enum { UNSAVED = INT32_MIN, LOST };

struct row {
    int32_t base; /* a register's number */
    int32_t offset;
    int32_t fp_at;
    int32_t address_at;
};

/* Once it has failed, it reads zeroes. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool has_failed;
};

struct program {
    const struct unwind_table *table;
    int32_t code_factor;
    int32_t data_factor;
    int32_t address_register;
    int64_t bytes_left; /* from where the row begins to the instruction */
    struct row first;
    struct row row;
    struct row remembered[MOST_REMEMBERED];
    size_t remembered_count;
};

static const uint8_t *take_bytes(struct cursor *in, size_t count)
{
    in->has_failed |= count > (size_t)(in->end - in->at);
    const uint8_t *bytes = in->at;
    in->at = in->has_failed ? in->end : bytes + count;
    return in->has_failed ? NULL : bytes;
}

static inline uint32_t take_fixed(struct cursor *in, size_t count)
{
    uint32_t number = 0;
    const uint8_t *bytes = take_bytes(in, count);
    if (bytes)
        memcpy(&number, bytes, count);
    return number;
}

static int32_t take_number(struct cursor *in)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < NUMBER_BITS; shift += 7) {
        uint32_t byte = take_fixed(in, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int32_t)number;
    }
    in->has_failed = true;
    return 0;
}

/* The contents of the entry at `address`, which follow its length. */
static struct cursor open_entry(struct range segment, uintptr_t address)
{
    if (!range_holds_word(segment, address))
        return (struct cursor){.has_failed = true};
    struct cursor in = {(const uint8_t *)address, (const uint8_t *)segment.end, false};
    uint32_t length = take_fixed(&in, sizeof length);
    const uint8_t *start = take_bytes(&in, length);
    return start ? (struct cursor){start, in.at, false} : in;
}

/* The address of the last entry whose code begins at or before the instruction, or 0. */
static uintptr_t find_procedure(const struct unwind_table *table, uintptr_t instruction)
{
    const struct table_header *header = table->header;
    const struct table_entry *entries = (const struct table_entry *)(header + 1);
    struct range segment = readable_segment(table->segments, (uintptr_t)header);
    if (!header || (uintptr_t)header % _Alignof(struct table_header) ||
        (uintptr_t)entries > segment.end ||
        header->entries > (segment.end - (uintptr_t)entries) / sizeof *entries)
        return 0;
    int64_t code = (int64_t)(instruction - (uintptr_t)header);
    size_t low = 0;
    for (size_t high = header->entries; low < high;) {
        size_t middle = (low + high) / 2;
        if (entries[middle].code <= code)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (uintptr_t)header + (uintptr_t)entries[low - 1].description : 0;
}

/* Leaves the cursor at the opcodes of the entry that many procedures share. */
static bool read_common_entry(struct cursor *in, struct program *program)
{
    if (take_fixed(in, sizeof(uint32_t)) != 0 || take_fixed(in, 1) != 1)
        return false;
    /* What is there: always the form of addresses, and in C++ a personality and its data. */
    bool has_personality = in->end - in->at > 1 && in->at[1] == 'P';
    const char *letters = has_personality ? "zPLR" : "zR";
    const uint8_t *found = take_bytes(in, strlen(letters) + 1);
    if (!found || memcmp(found, letters, strlen(letters) + 1) != 0)
        return false;
    program->code_factor = take_number(in);
    program->data_factor = (int32_t)take_fixed(in, 1) - 0x80; /* a small negative number */
    program->address_register = (int32_t)take_fixed(in, 1);
    size_t count = (size_t)take_number(in);
    const uint8_t *forms = take_bytes(in, count);
    return forms && count > 0 && forms[count - 1] == RELATIVE_4_BYTES &&
           program->data_factor >= -16 && program->data_factor < 0 && program->code_factor <= 16;
}

/* False for the stack pointer, whose value would then not be the frame's address. */
static bool set_place(struct program *program, int32_t number, int32_t fp_at, int32_t address_at)
{
    if (number == program->table->frame_pointer)
        program->row.fp_at = fp_at;
    if (number == program->address_register)
        program->row.address_at = address_at;
    return number != program->table->stack_pointer;
}

static bool advance(struct program *program, uint32_t steps)
{
    program->bytes_left -= (int64_t)steps * program->code_factor;
    return true;
}

static bool follow_opcode(struct program *program, struct cursor *in)
{
    uint32_t byte = take_fixed(in, 1);
    int32_t operand = (int32_t)(byte & OPERAND_MASK);
    switch (byte > OPERAND_MASK ? byte - (uint32_t)operand : byte) {
    case ADVANCE:
        return advance(program, (uint32_t)operand);
    case ADVANCE_1:
        return advance(program, take_fixed(in, 1));
    case ADVANCE_2:
        return advance(program, take_fixed(in, 2));
    case ADVANCE_4:
        return advance(program, take_fixed(in, 4));
    case SAVE: {
        int32_t at = take_number(in) * program->data_factor;
        return set_place(program, operand, at, at);
    }
    case RESTORE:
        return set_place(program, operand, program->first.fp_at, program->first.address_at);
    case LOSE:
        return set_place(program, take_number(in), LOST, LOST);
    case REMEMBER_ROW:
        if (program->remembered_count == MOST_REMEMBERED)
            return false;
        program->remembered[program->remembered_count++] = program->row;
        return true;
    case RECALL_ROW:
        if (program->remembered_count == 0)
            return false;
        program->row = program->remembered[--program->remembered_count];
        return true;
    case SET_FRAME:
        program->row.base = take_number(in);
        program->row.offset = take_number(in);
        return true;
    case SET_FRAME_BASE:
        program->row.base = take_number(in);
        return true;
    case SET_FRAME_OFFSET:
        program->row.offset = take_number(in);
        return true;
    case ARGUMENTS_SIZE:
        take_number(in);
        return true;
    default:
        return byte == NOTHING || byte == program->table->needless_opcode;
    }
}

static bool follow_opcodes(struct program *program, struct cursor *in)
{
    while (in->at < in->end && program->bytes_left >= 0)
        if (!follow_opcode(program, in))
            return false;
    return !in->has_failed;
}

static bool find_row(struct program *program, uintptr_t instruction)
{
    uintptr_t entry = find_procedure(program->table, instruction);
    struct range segment = readable_segment(program->table->segments, entry);
    struct cursor own = open_entry(segment, entry);
    uintptr_t common_entry = (uintptr_t)own.at;
    common_entry -= take_fixed(&own, sizeof(uint32_t));
    struct cursor common = open_entry(segment, common_entry);
    uintptr_t start = (uintptr_t)own.at;
    start += (uintptr_t)(int32_t)take_fixed(&own, sizeof(int32_t));
    uint32_t code_bytes = take_fixed(&own, sizeof code_bytes);
    take_bytes(&own, (size_t)take_number(&own));
    if (own.has_failed || common.has_failed || instruction - start >= code_bytes ||
        !read_common_entry(&common, program) || !follow_opcodes(program, &common) ||
        program->bytes_left < 0)
        return false;
    program->first = program->row;
    program->bytes_left = (int64_t)(instruction - start);
    return follow_opcodes(program, &own);
}

static struct recipe recipe_at(int32_t at, const struct recipe *sp, enum frame_register unsaved)
{
    if (at == UNSAVED || at == LOST)
        return (struct recipe){.base = at == LOST ? OTHER_REGISTER : unsaved};
    return (struct recipe){sp->base, 1, {sp->offsets[0] + at}};
}

bool plain_row_read(const struct unwind_table *table, uintptr_t instruction,
                    struct caller_recipes *caller)
{
    const struct row unknown = {.base = -1, .fp_at = UNSAVED, .address_at = UNSAVED};
    struct program program = {.table = table, .first = unknown, .row = unknown};
    const struct row *row = &program.row;
    bool has_link = table->link_register >= 0;
    if (!find_row(&program, instruction) ||
        program.address_register != (has_link ? table->link_register : table->program_counter) ||
        (row->base != table->stack_pointer && row->base != table->frame_pointer))
        return false;
    caller->sp = (struct recipe){
        row->base == table->stack_pointer ? STACK_POINTER : FRAME_POINTER, 0, {row->offset}};
    caller->fp = recipe_at(row->fp_at, &caller->sp, FRAME_POINTER);
    caller->address =
        recipe_at(row->address_at, &caller->sp, has_link ? LINK_REGISTER : OTHER_REGISTER);
    return true;
}
