/* libunwind steps once through a make-believe frame, whose registers and stack hold symbols in
 * place of values. The addresses that it then asks for spell out the rule. */
#include "interpose/platform/unwind_rule.h"

#include "interpose/platform/libunwind_host.h"

#include <string.h>

/* A symbolic value is a symbol in the bits that no address uses, plus a signed offset. */
enum symbol { REAL, SP, BP, OTHER_REGISTER, FIRST_LOAD };
enum { SYMBOL_SHIFT = 48, MAX_LOADS = 2 /* the caller's rsp, and the return address */ };

struct probe {
    const struct segments *segments;
    const struct table_header *table;
    unw_word_t instruction;
    struct range segment;        /* where it last read */
    unw_word_t loads[MAX_LOADS]; /* the address behind each symbol from FIRST_LOAD on */
    size_t load_count;
    bool stepped;            /* from then on every read is refused */
    unw_word_t last_refused; /* an address */
};

/* The start of .eh_frame_hdr as every linker writes it. A sorted table follows. */
struct table_header {
    uint8_t version_and_encodings[4];
    int32_t frames_offset;
    uint32_t entries;
};
static const uint8_t sorted_table_signature[4] = {1, 0x1b, 0x03, 0x3b};

static unw_word_t symbolic(size_t symbol)
{
    return (unw_word_t)symbol << SYMBOL_SHIFT;
}

static size_t symbol_of(unw_word_t value)
{
    return (value + symbolic(1) / 2) >> SYMBOL_SHIFT;
}

static int32_t offset_of(unw_word_t value)
{
    return (int32_t)value;
}

/* The address that `value` was loaded from, or 0. */
static unw_word_t source_of(const struct probe *probe, unw_word_t value)
{
    size_t load = symbol_of(value) - FIRST_LOAD;
    return load < probe->load_count ? probe->loads[load] : 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t instruction, unw_proc_info_t *info,
                          int wants_rules, void *context)
{
    const struct probe *probe = context;
    const struct table_header *header = probe->table;
    if (probe->stepped)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = instruction,
        .end_ip = instruction + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (unw_word_t)header,
                  .table_len = header->entries,
                  .table_data = (unw_word_t)(header + 1)},
    };
    int status = libunwind_search_table(space, instruction, &table, info, wants_rules, context);
    /* Told that the code has no table, libunwind would guess. */
    return status == -UNW_ENOINFO ? -UNW_EINVALIDIP : status;
}

/* One word may be asked for several times, once for each of its bytes. */
static int load_symbol(struct probe *probe, unw_word_t address, unw_word_t *value)
{
    if (!probe->load_count || probe->loads[probe->load_count - 1] != address) {
        if (probe->load_count == MAX_LOADS)
            return -UNW_EINVAL;
        probe->loads[probe->load_count++] = address;
    }
    *value = symbolic(FIRST_LOAD + probe->load_count - 1);
    return 0;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)space, (void)write;
    struct probe *probe = context;
    if (probe->stepped) {
        probe->last_refused = address;
        return -UNW_EINVAL;
    }
    if (symbol_of(address) != REAL)
        return load_symbol(probe, address, value);
    if (!range_holds_word(probe->segment, address))
        probe->segment = readable_segment(probe->segments, address);
    if (!range_holds_word(probe->segment, address))
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

int libunwind_register(unw_cursor_t *cursor, unw_regnum_t number, unw_word_t *value, int write)
{
    (void)cursor, (void)write;
    *value = symbolic(number == UNW_X86_64_RSP   ? SP
                      : number == UNW_X86_64_RBP ? BP
                                                 : OTHER_REGISTER);
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
    const struct probe *probe = context;
    if (probe->stepped)
        return -UNW_EINVAL;
    if (number != UNW_X86_64_RIP)
        return libunwind_register(NULL, number, value, write);
    *value = probe->instruction;
    return 0;
}

static unw_addr_space_t address_space(void)
{
    static unw_addr_space_t space;
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure, .access_mem = read_memory, .access_reg = read_register};
    if (!space)
        space = unw_create_addr_space(&accessors, 0);
    return space;
}

/* Steps, and gives the symbolic addresses of the return address and of the saved rbp, if any. */
static bool step(struct probe *probe, unw_word_t *return_slot, unw_word_t *bp_slot)
{
    static unw_cursor_t cursor; /* too large for a stack that may be tiny */
    unw_word_t caller;
    if (unw_init_remote(&cursor, address_space(), probe) < 0 || unw_step(&cursor) <= 0 ||
        unw_get_reg(&cursor, UNW_REG_IP, &caller) < 0)
        return false;
    *return_slot = source_of(probe, caller);

    /* In code without tables libunwind looks at the instruction and then fetches rbp. That is the
     * one way to learn its place from the parts of libunwind that a shared library can hold. */
    probe->stepped = true;
    unw_step(&cursor);
    *bp_slot = probe->last_refused == caller ? 0 : probe->last_refused;
    return true;
}

static struct rule interpret(const struct probe *probe, unw_word_t return_slot, unw_word_t bp_slot)
{
    struct rule rule = {.kind = RULE_DIRECT};
    unw_word_t caller_sp = return_slot + sizeof(unw_word_t);
    unw_word_t from_base = caller_sp;
    if (probe->load_count == 2) {
        from_base = probe->loads[0];
        rule.kind = return_slot == from_base + sizeof(unw_word_t) ? RULE_SIGNAL : RULE_INDIRECT;
        rule.sp_addend = rule.kind == RULE_INDIRECT ? offset_of(caller_sp) : 0;
    }
    size_t base = symbol_of(from_base);
    if ((base != SP && base != BP) ||
        (rule.kind == RULE_INDIRECT && symbol_of(caller_sp) != FIRST_LOAD))
        return (struct rule){.kind = RULE_END};
    rule.base_is_bp = base == BP;
    rule.sp_offset = offset_of(from_base);

    if (symbol_of(bp_slot) == base) {
        rule.saved_bp = BP_BY_BASE;
        rule.bp_offset = offset_of(bp_slot);
    } else if (symbol_of(bp_slot) == FIRST_LOAD) {
        rule.saved_bp = BP_BY_CALLER_SP;
        rule.bp_offset = offset_of(bp_slot) - rule.sp_addend;
    }
    return rule;
}

struct rule rule_decode(const struct segments *segments, const void *table,
                        uintptr_t return_address)
{
    /* A call that never returns may be the last instruction of its function. */
    struct probe probe = {.segments = segments, .table = table, .instruction = return_address - 1};
    unw_word_t return_slot;
    unw_word_t bp_slot;
    libunwind_reset();
    if (!table || memcmp(table, sorted_table_signature, sizeof sorted_table_signature) != 0 ||
        !step(&probe, &return_slot, &bp_slot))
        return (struct rule){.kind = RULE_END};
    return interpret(&probe, return_slot, bp_slot);
}
