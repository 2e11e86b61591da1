#include "report/analysis/symbols/symbol_table.h"

#include "report/analysis/symbols/demangle.h"
#include "stats/blame/function_name.h"

#include <unistd.h>

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)crc;
    *found = NULL;
    return -1;
}

static bool has_folding_linker(struct elf_file *file)
{
    struct bytes tools = elf_file_section(file, ".comment");
    return elf_file_has_section(file, ".note.gnu.gold-version") ||
           (tools.count > 0 && (memmem(tools.start, tools.count, "LLD ", strlen("LLD ")) ||
                                memmem(tools.start, tools.count, "mold ", strlen("mold "))));
}

struct symbol_table symbol_table_read(int fd, struct elf_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    struct symbol_table table = {dwfl_begin(&callbacks), code_ranges_new(),
                                 has_folding_linker(file)};
    Dwfl_Module *module = dwfl_report_elf(table.session, file->path, file->path, fd, 0, true);
    dwfl_report_end(table.session, NULL, NULL);
    if (!module && fd >= 0)
        close(fd);
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            code_ranges_add(table.functions, start, start + symbol.st_size, name);
    }
    code_ranges_sort(table.functions);
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    g_array_unref(table->functions);
    dwfl_end(table->session);
}

const struct code_range *symbol_at(const struct symbol_table *table, uint64_t address)
{
    const struct code_range *best = NULL;
    FOR_EACH_RANGE_AT (range, table->functions, address) {
        if (best && range->start != best->start)
            break;
        if (!best || symbol_is_plainer(range->owner, best->owner))
            best = range;
    }
    return best;
}

static bool is_large_file_alias(const char *name, const char *longer)
{
    size_t length = strcspn(name, "@");
    return strncmp(longer, name, length) == 0 && g_str_has_prefix(longer + length, "64");
}

/* Compilers fold functions too. In C, a name with underscores before it is mostly an alias, as
 * __strdup is of strdup. `symbol` is the plainer of the two. */
static bool is_another_function(const struct symbol_table *table, const char *symbol,
                                const char *other)
{
    if (is_mangled(symbol) && is_mangled(other))
        return true;
    if (*other != '_')
        return !is_large_file_alias(symbol, other) && !is_large_file_alias(other, symbol);
    return table->may_be_folded && !g_str_has_suffix(other, symbol + strspn(symbol, "_"));
}

static void add_if_new(GPtrArray *functions, GHashTable *seen, const char *symbol,
                       struct scratch *scratch)
{
    g_autofree char *function = function_demangle(symbol);
    const char *name = scratch_text(scratch, function_short_name(function, scratch), SIZE_MAX);
    if (g_hash_table_add(seen, (void *)name))
        g_ptr_array_add(functions, g_steal_pointer(&function));
}

GPtrArray *symbol_folded_functions(const struct symbol_table *table,
                                   const struct code_range *symbol)
{
    g_autoptr(GPtrArray) functions = NULL;
    g_autoptr(GHashTable) seen = NULL;
    AUTO_RELEASED struct scratch scratch = {0};
    FOR_EACH_RANGE_AT (range, table->functions, symbol->start) {
        if (range == symbol || range->start != symbol->start || range->end != symbol->end ||
            !is_another_function(table, symbol->owner, range->owner))
            continue;
        if (!functions) {
            functions = g_ptr_array_new_with_free_func(g_free);
            seen = g_hash_table_new(g_str_hash, g_str_equal);
            add_if_new(functions, seen, symbol->owner, &scratch);
        }
        add_if_new(functions, seen, range->owner, &scratch);
    }
    return functions && functions->len > 1 ? g_steal_pointer(&functions) : NULL;
}
