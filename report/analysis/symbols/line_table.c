#include "report/analysis/symbols/line_table.h"

#include "report/analysis/symbols/code_ranges.h"
#include "report/analysis/symbols/cursor.h"

#include <dwarf.h>

struct line_table {
    GPtrArray *rows;   /* a GArray of line_rows for each sequence */
    GArray *sequences; /* code_ranges of those */
};

struct decoder {
    struct bytes program;
    uint64_t instruction_bytes;
    int64_t line_base;
    uint64_t line_range;
    uint64_t opcode_base;
    struct bytes argument_counts;

    struct line_row row;
    GArray *sequence;
    uint64_t code_start;
    struct line_table *table;
};

static const struct line_row first_row = {.file = 1, .line = 1};

static void take_header(struct decoder *decoder, struct bytes section)
{
    struct bytes rest = section;
    size_t width = sizeof(uint32_t);
    uint8_t *length_at = rest.start;
    uint64_t length = take_number(&rest, width);
    if (length == UINT32_MAX) {
        width = sizeof(uint64_t);
        length_at = rest.start;
        length = take_number(&rest, width);
    }
    struct bytes unit = take_bytes(&rest, length);
    size_t unit_bytes = unit.count;
    uint64_t version = take_number(&unit, 2);
    take_bytes(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    struct bytes header = take_bytes(&unit, take_number(&unit, width));
    decoder->instruction_bytes = take_number(&header, 1);
    take_bytes(&header, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
    uint64_t line_base = take_number(&header, 1);
    decoder->line_base = (int64_t)line_base - (line_base & 0x80 ? 0x100 : 0);
    decoder->line_range = take_number(&header, 1);
    decoder->opcode_base = take_number(&header, 1);
    decoder->argument_counts = header;
    if (version < 2 || version > 5 || decoder->line_range == 0)
        return;
    decoder->program = unit;
    length = unit_bytes - unit.count;
    memcpy(length_at, &length, width);
}

/* Of several rows for one address, the last holds. The first of all tells whose sequence it is. */
static void add_row(struct decoder *decoder)
{
    GArray *rows = decoder->sequence;
    if (rows->len > 1 &&
        g_array_index(rows, struct line_row, rows->len - 1).address == decoder->row.address)
        g_array_index(rows, struct line_row, rows->len - 1) = decoder->row;
    else
        g_array_append_val(rows, decoder->row);
}

static void end_sequence(struct decoder *decoder)
{
    GArray *rows = decoder->sequence;
    uint64_t start = rows->len > 0 ? g_array_index(rows, struct line_row, 0).address : 0;
    if (rows->len > 0 && start >= decoder->code_start) {
        code_ranges_add(decoder->table->sequences, start, decoder->row.address, rows);
        g_ptr_array_add(decoder->table->rows, rows);
        decoder->sequence = g_array_new(false, false, sizeof(struct line_row));
    }
    g_array_set_size(decoder->sequence, 0);
    decoder->row = first_row;
}

static void run_extended(struct decoder *decoder)
{
    struct bytes operation = take_bytes(&decoder->program, take_leb128(&decoder->program, false));
    uint64_t opcode = take_number(&operation, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(decoder);
    else if (opcode == DW_LNE_set_address)
        decoder->row.address = take_number(&operation, operation.count);
}

static void run_standard(struct decoder *decoder, uint64_t opcode)
{
    struct bytes *program = &decoder->program;
    struct line_row *row = &decoder->row;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(decoder);
        break;
    case DW_LNS_advance_pc:
        row->address += decoder->instruction_bytes * take_leb128(program, false);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)take_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)take_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            decoder->instruction_bytes * ((UINT8_MAX - decoder->opcode_base) / decoder->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += take_number(program, 2);
        break;
    default: {
        struct bytes count = bytes_from(decoder->argument_counts, opcode - 1, 1);
        for (uint64_t left = take_number(&count, 1); left > 0; left--)
            take_leb128(program, false);
    }
    }
}

static void run_special(struct decoder *decoder, uint64_t steps)
{
    decoder->row.address += decoder->instruction_bytes * (steps / decoder->line_range);
    decoder->row.line += (uint32_t)(decoder->line_base + (int64_t)(steps % decoder->line_range));
    add_row(decoder);
}

struct line_table *line_table_take(struct bytes section, uint64_t code_start)
{
    struct line_table *table = g_new(struct line_table, 1);
    *table = (struct line_table){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                                 code_ranges_new()};
    struct decoder decoder = {.row = first_row,
                              .sequence = g_array_new(false, false, sizeof(struct line_row)),
                              .code_start = code_start,
                              .table = table};
    take_header(&decoder, section);
    while (decoder.program.count > 0) {
        uint64_t opcode = take_number(&decoder.program, 1);
        if (opcode == 0)
            run_extended(&decoder);
        else if (opcode < decoder.opcode_base)
            run_standard(&decoder, opcode);
        else
            run_special(&decoder, opcode - decoder.opcode_base);
    }
    g_array_unref(decoder.sequence);
    code_ranges_sort(table->sequences);
    return table;
}

void line_table_free(struct line_table *table)
{
    g_array_unref(table->sequences);
    g_ptr_array_unref(table->rows);
    g_free(table);
}

/* A function's code begins at its declaration or soon after, and seldom before. */
static uint32_t distance(const GArray *sequence, int64_t declared_line)
{
    return g_array_index(sequence, struct line_row, 0).line - (uint32_t)declared_line;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       int64_t declared_line)
{
    const GArray *best = NULL;
    FOR_EACH_RANGE_AT (range, table->sequences, address)
        if (!best || distance(range->owner, declared_line) <= distance(best, declared_line))
            best = range->owner;
    if (!best)
        return NULL;
    const struct line_row *row = (const struct line_row *)best->data;
    for (size_t count = best->len; count > 1; count -= count / 2)
        row += row[count / 2].address <= address ? count / 2 : 0;
    return row;
}
