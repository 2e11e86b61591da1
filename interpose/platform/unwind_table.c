/* libunwind applies the instruction's row to a make-believe frame, whose registers and stack hold
 * symbols in place of values. The caller's registers then spell out where they came from. */
#include "interpose/platform/unwind_table.h"

#include "interpose/platform/libunwind_host.h"
#include "interpose/platform/plain_row.h"

#include <libunwind.h>
#include <string.h>

/* A symbolic value is a symbol in the bits that no address uses, plus a signed offset. A register's
 * symbol is FIRST_REGISTER plus its enum frame_register. */
enum { REAL, FIRST_REGISTER, FIRST_LOAD = FIRST_REGISTER + LINK_REGISTER + 1 };
enum { SYMBOL_SHIFT = 56, MAX_LOADS = 8, MAX_HIDDEN_OPCODES = 256 };
enum { MOST_READS = 1 << 22 }; /* a damaged expression may never end */

struct probe {
    const struct unwind_table *table;
    unw_word_t instruction;
    unw_cursor_t *cursor;
    bool is_covered;
    bool is_applied;
    struct range segment;        /* where it last read */
    unw_word_t loads[MAX_LOADS]; /* the address behind each symbol from FIRST_LOAD on */
    size_t load_count;
    /* For hide_refused_opcode. */
    uintptr_t last_word;
    size_t words_read;
    size_t hidden_count;
};

static uintptr_t hidden_opcodes[MAX_HIDDEN_OPCODES]; /* their addresses, rising */

static const uint8_t sorted_table_signature[4] = SORTED_TABLE_SIGNATURE;

static unw_word_t symbolic(size_t symbol)
{
    return (unw_word_t)symbol << SYMBOL_SHIFT;
}

static size_t symbol_of(unw_word_t value)
{
    return (value + symbolic(1) / 2) >> SYMBOL_SHIFT;
}

#ifdef unw_get_proc_info_in_range
static int search(unw_addr_space_t space, unw_word_t instruction, const struct table_header *header,
                  unw_proc_info_t *info, int wants_rules, void *context)
{
    return unw_get_proc_info_in_range(instruction, instruction + 1, (unw_word_t)header,
                                      sizeof *header + header->entries * sizeof(int32_t[2]), 0, 0,
                                      space, instruction, info, wants_rules, context);
}
#else
/* Before 1.8, libunwind exports this for such use, but does not declare it. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t instruction,
                                       unw_dyn_info_t *table, unw_proc_info_t *info,
                                       int wants_rules, void *context);

static int search(unw_addr_space_t space, unw_word_t instruction, const struct table_header *header,
                  unw_proc_info_t *info, int wants_rules, void *context)
{
    unw_dyn_info_t table = {
        .start_ip = instruction,
        .end_ip = instruction + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (unw_word_t)header,
                  .table_len = header->entries,
                  .table_data = (unw_word_t)(header + 1)},
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, instruction, &table, info, wants_rules,
                                              context);
}
#endif

static int find_procedure(unw_addr_space_t space, unw_word_t instruction, unw_proc_info_t *info,
                          int wants_rules, void *context)
{
    struct probe *probe = context;
    int status = search(space, instruction, probe->table->header, info, wants_rules, context);
    probe->is_covered = status >= 0;
    return status;
}

static int find_registered_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

/* One word may be asked for several times, once for each of its bytes. */
static int load_symbol(struct probe *probe, unw_word_t address, unw_word_t *value)
{
    size_t load = 0;
    while (load < probe->load_count && probe->loads[load] != address)
        load++;
    if (load == MAX_LOADS)
        return -UNW_EINVAL;
    probe->load_count += load == probe->load_count;
    probe->loads[load] = address;
    *value = symbolic(FIRST_LOAD + load);
    return 0;
}

/* A hidden opcode reads as 0, which is the one that does nothing. */
static unw_word_t word_shown_at(const struct probe *probe, uintptr_t address)
{
    unw_word_t word;
    memcpy(&word, (const void *)address, sizeof word);
    for (size_t i = probe->hidden_count; i-- > 0 && hidden_opcodes[i] >= address;)
        if (hidden_opcodes[i] - address < sizeof word)
            ((uint8_t *)&word)[hidden_opcodes[i] - address] = 0;
    return word;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)space, (void)write;
    struct probe *probe = context;
    if (symbol_of(address) != REAL)
        return load_symbol(probe, address, value);
    if (!range_holds_word(probe->segment, address))
        probe->segment = readable_segment(probe->table->segments, address);
    if (!range_holds_word(probe->segment, address) || probe->words_read == MOST_READS)
        return -UNW_EINVAL;
    *value = word_shown_at(probe, address);
    probe->last_word = address;
    probe->words_read++;
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)space, (void)write;
    const struct probe *probe = context;
    enum frame_register name = number == UNW_REG_SP                    ? STACK_POINTER
                               : number == probe->table->frame_pointer ? FRAME_POINTER
                               : number == probe->table->link_register ? LINK_REGISTER
                                                                       : OTHER_REGISTER;
    *value = symbolic(FIRST_REGISTER + (size_t)name);
    if (number == probe->table->program_counter)
        *value = probe->instruction;
    return 0;
}

static unw_addr_space_t address_space(void)
{
    static unw_addr_space_t space;
    if (space)
        return space;
    unw_addr_space_t made =
        unw_create_addr_space(&(unw_accessors_t){.find_proc_info = find_procedure,
                                                 .get_dyn_info_list_addr = find_registered_code,
                                                 .access_mem = read_memory,
                                                 .access_reg = read_register},
                              0);
    if (made && unw_set_caching_policy(made, UNW_CACHE_NONE) == 0)
        space = made;
    return space;
}

/* A negative result stops the iteration. */
static int apply_row(void *context, void *row, size_t row_bytes, unw_word_t start, unw_word_t end)
{
    (void)row_bytes, (void)start;
    struct probe *probe = context;
    if (end <= probe->instruction)
        return 0;
    probe->is_applied = unw_apply_reg_state(probe->cursor, row) >= 0;
    return -UNW_ESTOPUNWIND;
}

static struct recipe recipe_of(const struct probe *probe, unw_word_t value)
{
    size_t symbol = symbol_of(value);
    int32_t offset = (int32_t)value;
    if (symbol == REAL || value != symbolic(symbol) + (unw_word_t)offset ||
        symbol >= FIRST_LOAD + probe->load_count)
        return (struct recipe){0};
    if (symbol < FIRST_LOAD)
        return (struct recipe){(enum frame_register)(symbol - FIRST_REGISTER), 0, {offset}};
    /* Damaged tables can compute a symbol, and so make a load depend on itself. */
    unw_word_t address = probe->loads[symbol - FIRST_LOAD];
    struct recipe recipe =
        symbol_of(address) < symbol ? recipe_of(probe, address) : (struct recipe){0};
    if (recipe.load_count == MAX_RECIPE_LOADS)
        return (struct recipe){0};
    recipe.offsets[++recipe.load_count] = offset;
    return recipe;
}

static struct recipe recipe_for(const struct probe *probe, unw_regnum_t number)
{
    unw_word_t value;
    bool is_known = probe->is_applied && unw_get_reg(probe->cursor, number, &value) == 0;
    return recipe_of(probe, is_known ? value : 0);
}

/* libunwind stops at an opcode that it does not know, so that is in the last word that it read. An
 * operand there may look the same, but hiding that takes it no further. False if none is left. */
static bool hide_refused_opcode(struct probe *probe, size_t *most_words_read)
{
    uintptr_t at = probe->last_word;
    if (probe->hidden_count > 0)
        at = higher(at, hidden_opcodes[probe->hidden_count - 1] + 1);
    if (probe->hidden_count > 0 && probe->words_read <= *most_words_read)
        probe->hidden_count--;
    *most_words_read = higher(*most_words_read, probe->words_read);
    for (; at < probe->last_word + sizeof(unw_word_t); at++) {
        if (*(const uint8_t *)at == probe->table->needless_opcode &&
            probe->hidden_count < MAX_HIDDEN_OPCODES) {
            hidden_opcodes[probe->hidden_count++] = at;
            return true;
        }
    }
    return false;
}

static void apply_table(struct probe *probe)
{
    size_t most_words_read = 0;
    while (unw_init_remote(probe->cursor, address_space(), probe) >= 0 &&
           unw_reg_states_iterate(probe->cursor, apply_row, probe) == -UNW_EINVAL &&
           probe->table->needless_opcode && probe->is_covered &&
           hide_refused_opcode(probe, &most_words_read))
        probe->words_read = 0;
}

bool unwind_table_ask_libunwind(const struct unwind_table *table, uintptr_t instruction,
                                struct scratch *memory, struct caller_recipes *caller)
{
    static unw_cursor_t cursor; /* too large for a stack that may be tiny */
    struct probe probe = {.table = table, .instruction = instruction, .cursor = &cursor};
    libunwind_use_memory(memory);
    if (!address_space())
        return false;
    apply_table(&probe);
    int address = table->link_register < 0 ? table->program_counter : table->link_register;
    *caller = (struct caller_recipes){.sp = recipe_for(&probe, UNW_REG_SP),
                                      .fp = recipe_for(&probe, table->frame_pointer),
                                      .address = recipe_for(&probe, address)};
    return probe.is_covered;
}

bool unwind_table_read(const struct unwind_table *table, uintptr_t instruction,
                       struct scratch *memory, struct caller_recipes *caller)
{
    return table->header &&
           memcmp(table->header, sorted_table_signature, sizeof sorted_table_signature) == 0 &&
           (plain_row_read(table, instruction, caller) ||
            unwind_table_ask_libunwind(table, instruction, memory, caller));
}
