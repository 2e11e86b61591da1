#include "report/analysis/symbols/line_table.h"
#include "tests/support/test.h"

#include <dwarf.h>

#define SET_ADDRESS(high) 0, 9, DW_LNE_set_address, 0, high, 0, 0, 0, 0, 0, 0
#define END_AFTER(bytes) DW_LNS_advance_pc, bytes, 0, 1, DW_LNE_end_sequence
#define ROW_AFTER(bytes, lines) DW_LNS_advance_pc, bytes, DW_LNS_advance_line, lines, DW_LNS_copy

enum { HEADER_BYTES = 30, CODE_START = 0x20 };

// clang-format off
static const uint8_t whole_table[] = {
    104, 0, 0, 0, 4, 0, 20, 0, 0, 0,     /* its length, version 4, and the header's length */
    1, 1, 1, 0xfb, 14, 13,               /* gcc's encoding of special opcodes */
    0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1,  /* the arguments of the standard ones */
    0, 0,                                /* no folders and no files */
    SET_ADDRESS(0), ROW_AFTER(0, 4), ROW_AFTER(0x30, 1), END_AFTER(0x30),  /* dropped */
    SET_ADDRESS(1), ROW_AFTER(0, 9), ROW_AFTER(8, 2), END_AFTER(8),
    SET_ADDRESS(1), ROW_AFTER(0, 19), ROW_AFTER(8, 2), END_AFTER(8),       /* folded into that */
};
// clang-format on

static struct bytes copy_of_table(size_t count)
{
    uint8_t *copy = keep(g_malloc(count));
    return (struct bytes){memcpy(copy, whole_table, count), count};
}

TEST(each_function_has_its_own_rows_and_a_dropped_one_none)
{
    struct bytes bytes = copy_of_table(sizeof whole_table);
    struct line_table *table = line_table_take(bytes, CODE_START);
    ck_assert_ptr_null(line_table_find(table, 0x40, 0));
    ck_assert_uint_eq(line_table_find(table, 0x107, 9)->line, 10);
    ck_assert_uint_eq(line_table_find(table, 0x108, 9)->line, 12);
    ck_assert_uint_eq(line_table_find(table, 0x10f, 19)->line, 22);
    ck_assert_ptr_null(line_table_find(table, 0x110, 0));
    ck_assert_uint_eq(bytes.start[0], HEADER_BYTES - sizeof(uint32_t));
    line_table_free(table);
}

TEST(damaged_table_gives_no_row_beyond_the_address)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int found = 0;
    for (int i = 0; i < 5000; i++) {
        struct bytes bytes =
            copy_of_table((size_t)g_rand_int_range(random, 1, sizeof whole_table + 1));
        bytes.start[g_rand_int(random) % bytes.count] = (uint8_t)g_rand_int(random);
        struct line_table *table = line_table_take(bytes, CODE_START);
        const struct line_row *row = line_table_find(table, 0x108, 0);
        if (row && row->address > 0x108)
            ck_abort_msg("case %d gave a row at %lx", i, row->address);
        found += row != NULL;
        line_table_free(table);
    }
    ck_assert_int_gt(found, 100);
}
