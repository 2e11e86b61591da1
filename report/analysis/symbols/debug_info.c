#include "report/analysis/symbols/debug_info.h"

#include "report/analysis/symbols/demangle.h"
#include "report/arrays.h"

#include <dwarf.h>

/* Bounds on what a damaged file can make endless. */
enum { MAX_NESTING = 200, MAX_REFERENCES = 8 };

/* Entries are kept as their addresses in libdw's copy of the file. */
struct debug_info {
    Dwarf *dwarf;
    Dwarf_Addr bias;
    GStringChunk *texts;
    GArray *units;         /* code_ranges */
    GHashTable *functions; /* unit -> code_ranges, made at first use */
    GHashTable *scopes;    /* function, type or namespace -> the one around it */
};

static void add_ranges(GArray *ranges, Dwarf_Die *entry)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        code_ranges_add(ranges, start, end, entry->addr);
}

struct debug_info *debug_info_new(Dwfl_Module *module, GStringChunk *texts)
{
    struct debug_info *info = g_new0(struct debug_info, 1);
    info->dwarf = dwfl_module_getdwarf(module, &info->bias);
    info->texts = texts;
    info->units = code_ranges_new();
    info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    info->scopes = g_hash_table_new(NULL, NULL);
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        add_ranges(info->units, &entry);
    code_ranges_sort(info->units);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    g_hash_table_unref(info->scopes);
    g_hash_table_unref(info->functions);
    g_array_unref(info->units);
    g_free(info);
}

static bool names_a_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_children(struct debug_info *info, Dwarf_Die *parent, void *scope, int depth,
                           GArray *functions)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_ranges(functions, &child);
        if (names_a_scope(tag) && scope)
            g_hash_table_insert(info->scopes, child.addr, scope);
        if (names_a_scope(tag))
            index_children(info, &child, child.addr, depth + 1, functions);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module)
            index_children(info, &child, scope, depth + 1, functions);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* Indexes the unit that holds `entry`, once. */
static const GArray *functions_around(struct debug_info *info, Dwarf_Die *entry)
{
    GArray *functions = g_hash_table_lookup(info->functions, entry->cu);
    if (functions)
        return functions;
    functions = code_ranges_new();
    g_hash_table_insert(info->functions, entry->cu, functions);
    Dwarf_Die unit;
    if (dwarf_diecu(entry, &unit, NULL, NULL))
        index_children(info, &unit, NULL, 0, functions);
    code_ranges_sort(functions);
    return functions;
}

/* With -gsplit-dwarf they are in a file of their own. */
static const GArray *functions_of_unit(struct debug_info *info, Dwarf_Die *unit)
{
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return functions_around(info, split.addr ? &split : unit);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

/* Moves from an instance or a definition to the declaration, which sits in its scope. */
static void go_to_declaration(Dwarf_Die *entry)
{
    Dwarf_Attribute link;
    for (int i = 0; i < MAX_REFERENCES && (dwarf_attr(entry, DW_AT_abstract_origin, &link) ||
                                           dwarf_attr(entry, DW_AT_specification, &link));
         i++)
        dwarf_formref_die(&link, entry);
}

/* gcc gives no mangled name to what is local to a file, such as std::vector of a local type. */
static char *qualified_name(struct debug_info *info, Dwarf_Die entry)
{
    GString *name = g_string_new("");
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        go_to_declaration(&entry);
        const char *part = text_of(&entry, DW_AT_name);
        if (!part && depth > 0)
            part = dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
        g_string_prepend(name, depth > 0 ? "::" : "");
        g_string_prepend(name, part ? part : "");
        functions_around(info, &entry);
        void *scope = g_hash_table_lookup(info->scopes, entry.addr);
        if (!scope || !dwarf_die_addr_die(info->dwarf, scope, &entry))
            break;
    }
    return g_string_free(name, false);
}

static const char *function_of(struct debug_info *info, Dwarf_Die *entry)
{
    const char *mangled = text_of(entry, DW_AT_linkage_name);
    bool demangles =
        mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R"));
    g_autofree char *name = demangles ? function_demangle(mangled) : qualified_name(info, *entry);
    return g_string_chunk_insert_const(info->texts, name);
}

static const char *path_of(struct debug_info *info, Dwarf_Die *unit, const char *file)
{
    if (!file)
        return "";
    const char *folder = text_of(unit, DW_AT_comp_dir);
    bool placed = g_path_is_absolute(file) || (folder && g_path_is_absolute(folder));
    g_autofree char *path =
        placed ? g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : folder)
               : g_strdup(file);
    return g_string_chunk_insert_const(info->texts, path);
}

static const char *call_file_of(Dwarf_Die *inlined)
{
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!dwarf_hasattr(inlined, DW_AT_call_file) || !dwarf_diecu(inlined, &unit, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
}

/* Moves to the block or inlined call inside `entry` that holds the address, if there is one. */
static bool go_inwards(Dwarf_Die *entry, Dwarf_Addr address)
{
    if (dwarf_child(entry, entry) != 0)
        return false;
    while (dwarf_haspc(entry, address) <= 0)
        if (dwarf_siblingof(entry, entry) != 0)
            return false;
    return true;
}

/* Adds the function and the calls inlined in it. Each call gives the place in its caller. */
static void add_calls(struct debug_info *info, Dwarf_Die *unit, Dwarf_Die entry, Dwarf_Addr address,
                      GArray *lines)
{
    g_array_index(lines, struct source_line, 0).function = function_of(info, &entry);
    for (int depth = 0; depth < MAX_NESTING && go_inwards(&entry, address); depth++) {
        if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
            continue;
        struct source_line *caller = &g_array_index(lines, struct source_line, 0);
        struct source_line callee = {function_of(info, &entry), caller->file, caller->line};
        caller->file = path_of(info, unit, call_file_of(&entry));
        caller->line = (int64_t)number_of(&entry, DW_AT_call_line);
        g_array_prepend_val(lines, callee);
    }
}

void debug_info_lines_at(struct debug_info *info, uint64_t address, GArray *lines)
{
    address -= info->bias;
    const struct code_range *range = code_ranges_find(info->units, address);
    Dwarf_Die unit;
    if (!range || !dwarf_die_addr_die(info->dwarf, (void *)range->owner, &unit))
        return;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int number = 0;
    dwarf_lineno(row, &number);
    struct source_line line = {"", path_of(info, &unit, dwarf_linesrc(row, NULL, NULL)), number};
    g_array_append_val(lines, line);

    range = code_ranges_find(functions_of_unit(info, &unit), address);
    Dwarf_Die function;
    if (range && dwarf_die_addr_die(info->dwarf, (void *)range->owner, &function))
        add_calls(info, &unit, function, address, lines);
}

struct inlined_search {
    struct debug_info *info;
    code_visitor *visit;
    void *context;
    GHashTable *names;             /* by declaration */
    const struct code_range *part; /* of the function that is being searched */
};

static void visit_copy(const struct inlined_search *search, Dwarf_Die *copy)
{
    Dwarf_Die declaration = *copy;
    go_to_declaration(&declaration);
    const char *name = g_hash_table_lookup(search->names, declaration.addr);
    if (!name) {
        name = function_of(search->info, copy);
        g_hash_table_insert(search->names, declaration.addr, (void *)name);
    }
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(copy, at, &base, &start, &end)) > 0;)
        if (start >= search->part->start && start < end && end <= search->part->end)
            search->visit(search->context, name, start + search->info->bias,
                          end + search->info->bias);
}

static void visit_copies_in(const struct inlined_search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            visit_copy(search, &child);
        if (!names_a_scope(tag))
            visit_copies_in(search, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

void debug_info_visit_inlined(struct debug_info *info, code_visitor *visit, void *context)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_ITEM (const struct code_range, range, info->units) {
        Dwarf_Die entry;
        if (!g_hash_table_add(seen, (void *)range->owner) ||
            !dwarf_die_addr_die(info->dwarf, (void *)range->owner, &entry))
            continue;
        const GArray *functions = functions_of_unit(info, &entry);
        FOR_EACH_ITEM (const struct code_range, part, functions)
            if (dwarf_die_addr_die(info->dwarf, (void *)part->owner, &entry))
                visit_copies_in(&(struct inlined_search){info, visit, context, names, part}, &entry,
                                0);
    }
}
