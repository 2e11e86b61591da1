#include "report/analysis/symbols/debug_info.h"

#include "report/analysis/symbols/demangle.h"
#include "report/analysis/symbols/entries.h"
#include "report/analysis/symbols/signature.h"
#include "report/analysis/symbols/units.h"
#include "report/arrays.h"

struct debug_info {
    struct units *units;
    GStringChunk *texts;
    GHashTable *names; /* by declaration */
    GHashTable *paths; /* by libdw's text for the file */
};

struct function {
    struct unit *unit;
    Dwarf_Die entry; /* its address is NULL if the unit does not describe the function */
};

struct debug_info *debug_info_new(struct elf_file *file, const char *path, char *const *folders,
                                  GStringChunk *texts)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){units_new(file, path, folders), texts, g_hash_table_new(NULL, NULL),
                                g_hash_table_new(NULL, NULL)};
    return info;
}

void debug_info_free(struct debug_info *info)
{
    g_hash_table_unref(info->paths);
    g_hash_table_unref(info->names);
    units_free(info->units);
    g_free(info);
}

const char *debug_info_fault(const struct debug_info *info)
{
    return info->units->fault;
}

static bool go_to_origin(Dwarf_Die *entry)
{
    return follow(entry, DW_AT_abstract_origin) || follow(entry, DW_AT_specification);
}

/* Moves from an instance or a definition to the declaration, which sits in its scope. */
static void go_to_declaration(Dwarf_Die *entry)
{
    for (int i = 0; i < MAX_REFERENCES && go_to_origin(entry); i++) {
    }
}

/* The entry's own, or else that of the nearest origin which has one. */
static const char *text_of(Dwarf_Die entry, unsigned name)
{
    const char *text = own_text_of(&entry, name);
    for (int i = 0; !text && i < MAX_REFERENCES && go_to_origin(&entry); i++)
        text = own_text_of(&entry, name);
    return text;
}

/* gcc gives no mangled name to what is local to a file, such as std::vector of a local type. */
static char *qualified_name(struct debug_info *info, Dwarf_Die entry)
{
    GString *name = g_string_new("");
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        go_to_declaration(&entry);
        const char *part = own_text_of(&entry, DW_AT_name);
        if (!part && depth > 0)
            part = dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
        g_string_prepend(name, depth > 0 ? "::" : "");
        g_string_prepend(name, part ? part : "");
        if (!go_to_scope(info->units, &entry))
            break;
    }
    return g_string_free(name, false);
}

static char *spell_function(struct debug_info *info, Dwarf_Die *entry)
{
    const char *mangled = text_of(*entry, DW_AT_linkage_name);
    mangled = mangled ? mangled : text_of(*entry, DW_AT_MIPS_linkage_name);
    g_autofree char *name = mangled && is_mangled(mangled) ? function_demangle(mangled) : NULL;
    return name && !is_mangled(name) ? g_steal_pointer(&name) : qualified_name(info, *entry);
}

static const char *function_of(struct debug_info *info, Dwarf_Die *entry)
{
    Dwarf_Die declaration = *entry;
    go_to_declaration(&declaration);
    char *name = g_hash_table_lookup(info->names, declaration.addr);
    if (!name) {
        g_autofree char *spelt = spell_function(info, entry);
        name = g_string_chunk_insert_const(info->texts, spelt);
        g_hash_table_insert(info->names, declaration.addr, name);
    }
    return name;
}

static const char *path_of(struct debug_info *info, struct unit *unit, uint64_t index)
{
    const char *file = unit_file(info->units, unit, index);
    char *known = file ? g_hash_table_lookup(info->paths, file) : NULL;
    if (known || !file)
        return known ? known : "";
    const char *folder = own_text_of(&unit->root, DW_AT_comp_dir);
    bool placed = g_path_is_absolute(file) || (folder && g_path_is_absolute(folder));
    g_autofree char *path =
        placed ? g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : folder)
               : g_strdup(file);
    known = g_string_chunk_insert_const(info->texts, path);
    g_hash_table_insert(info->paths, (void *)file, known);
    return known;
}

/* The ranges of dropped code may lie over live code, and folded functions share theirs. */
static struct function function_at(struct debug_info *info, struct code_place place)
{
    struct function best = {0};
    int best_fit = 0;
    FOR_EACH_RANGE_AT (around, info->units->ranges, place.address) {
        struct function found = {.unit = unit_index(info->units, around->owner)};
        const struct line_table *lines = unit_lines(info->units, found.unit);
        if (!lines || !line_table_find(lines, place.address, 0))
            continue;
        best.unit = best.unit ? best.unit : found.unit;
        FOR_EACH_RANGE_AT (range, found.unit->functions, place.address) {
            if (!unit_entry(found.unit, range->owner, &found.entry))
                continue;
            bool is_meant = place.function &&
                            functions_are_one(place.function, function_of(info, &found.entry));
            int fit = 1 + (range->start == place.start) + 2 * is_meant;
            if (fit > best_fit) {
                best = found;
                best_fit = fit;
            }
        }
    }
    return best;
}

static bool holds(const struct unit *unit, Dwarf_Die *entry, uint64_t address)
{
    if (!dwarf_hasattr(entry, DW_AT_high_pc) && !dwarf_hasattr(entry, DW_AT_ranges))
        return false;
    for (struct range_walk walk = {0}; range_walk_on(&walk, unit, entry);)
        if (walk.start <= address && address < walk.end)
            return true;
    return false;
}

/* Moves to the block or inlined call inside `entry` that holds the address, if there is one. */
static bool go_inwards(const struct unit *unit, Dwarf_Die *entry, uint64_t address)
{
    if (dwarf_child(entry, entry) != 0)
        return false;
    while (!holds(unit, entry, address))
        if (dwarf_siblingof(entry, entry) != 0)
            return false;
    return true;
}

/* Adds the function and the calls inlined in it. Each call gives the place in its caller. */
static void add_calls(struct debug_info *info, struct function function, uint64_t address,
                      GArray *lines)
{
    Dwarf_Die *entry = &function.entry;
    g_array_index(lines, struct source_line, 0).function = function_of(info, entry);
    for (int depth = 0; depth < MAX_NESTING && go_inwards(function.unit, entry, address); depth++) {
        if (dwarf_tag(entry) != DW_TAG_inlined_subroutine)
            continue;
        struct source_line *caller = &g_array_index(lines, struct source_line, 0);
        struct source_line callee = *caller;
        callee.function = function_of(info, entry);
        callee.is_typed_as_allocator = is_typed_as_allocator(entry);
        caller->file = dwarf_hasattr(entry, DW_AT_call_file)
                           ? path_of(info, function.unit, number_of(entry, DW_AT_call_file))
                           : "";
        caller->line = (int64_t)number_of(entry, DW_AT_call_line);
        g_array_prepend_val(lines, callee);
    }
}

static int declared_line(Dwarf_Die *entry)
{
    int line = 0;
    return entry->addr && dwarf_decl_line(entry, &line) == 0 ? line : 0;
}

static const struct line_row *row_at(struct debug_info *info, struct function function,
                                     uint64_t address)
{
    return line_table_find(unit_lines(info->units, function.unit), address,
                           declared_line(&function.entry));
}

static void add_line(struct debug_info *info, struct unit *unit, struct line_row row, GArray *lines)
{
    struct source_line line = {"", path_of(info, unit, row.file), .line = row.line};
    g_array_append_val(lines, line);
}

/* Only the function that was kept is described in full. lld leaves another its rows, but not the
 * calls that were inlined, and gcc leaves only its declaration. */
static void describe_folded(struct debug_info *info, struct function kept, struct code_place place,
                            GArray *lines)
{
    bool has_inlined_calls = lines->len > 1;
    g_array_set_size(lines, 0);
    struct function folded = {.unit = kept.unit};
    FOR_EACH_POINTER (const void, dropped, kept.unit->dropped) {
        if (!unit_entry(kept.unit, dropped, &folded.entry) ||
            !functions_are_one(place.function, function_of(info, &folded.entry)))
            continue;
        const struct line_row *row = row_at(info, folded, place.address);
        Dwarf_Attribute file;
        Dwarf_Word index;
        if (!has_inlined_calls && row != row_at(info, kept, place.address))
            add_line(info, kept.unit, *row, lines);
        else if (dwarf_formudata(dwarf_attr_integrate(&folded.entry, DW_AT_decl_file, &file),
                                 &index) == 0 &&
                 file.cu == folded.entry.cu)
            add_line(info, kept.unit,
                     (struct line_row){0, (uint32_t)index, (uint32_t)declared_line(&folded.entry)},
                     lines);
        return;
    }
}

void debug_info_lines_at(struct debug_info *info, struct code_place place, GArray *lines)
{
    struct function function = function_at(info, place);
    if (!function.unit)
        return;
    add_line(info, function.unit, *row_at(info, function, place.address), lines);
    if (!function.entry.addr)
        return;
    add_calls(info, function, place.address, lines);
    if (place.function && !functions_are_one(place.function, function_of(info, &function.entry)))
        describe_folded(info, function, place, lines);
}

GPtrArray *debug_info_folded_at(struct debug_info *info, uint64_t start)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_RANGE_AT (around, info->units->ranges, start) {
        const struct unit *unit = unit_index(info->units, around->owner);
        Dwarf_Die entry;
        FOR_EACH_RANGE_AT (range, unit->functions, start)
            if (range->start == start && unit_entry(unit, range->owner, &entry) &&
                !find_function(names, function_of(info, &entry)))
                g_ptr_array_add(names, g_strdup(function_of(info, &entry)));
    }
    return names->len > 1 ? g_steal_pointer(&names) : NULL;
}

static bool go_to_callee(Dwarf_Die *entry, uint64_t return_address, int depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(entry, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_gnu = tag == DW_TAG_GNU_call_site;
        Dwarf_Attribute attribute;
        Dwarf_Addr address;
        *entry = child;
        if ((is_gnu || tag == DW_TAG_call_site) &&
            dwarf_formaddr(
                dwarf_attr(&child, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                &address) == 0 &&
            address == return_address)
            return follow(entry, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin);
        if (!tag_names_a_scope(tag) && go_to_callee(entry, return_address, depth + 1))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

const char *debug_info_callee_at(struct debug_info *info, struct code_place place)
{
    struct function function = function_at(info, place);
    return function.entry.addr && go_to_callee(&function.entry, place.address + 1, 0)
               ? function_of(info, &function.entry)
               : NULL;
}

struct inlined_search {
    struct debug_info *info;
    code_visitor *visit;
    void *context;
    const struct unit *unit;
    const struct code_range *part; /* of the function that is being searched */
};

static void visit_copy(const struct inlined_search *search, Dwarf_Die *copy)
{
    const char *name = function_of(search->info, copy);
    for (struct range_walk walk = {0}; range_walk_on(&walk, search->unit, copy);)
        if (walk.start >= search->part->start && walk.start < walk.end &&
            walk.end <= search->part->end)
            search->visit(search->context, name, walk.start, walk.end);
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
        if (!tag_names_a_scope(tag))
            visit_copies_in(search, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

void debug_info_visit_inlined(struct debug_info *info, code_visitor *visit, void *context)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_ITEM (const struct code_range, range, info->units->ranges) {
        if (!g_hash_table_add(seen, (void *)range->owner))
            continue;
        const struct unit *unit = unit_index(info->units, range->owner);
        Dwarf_Die entry;
        FOR_EACH_ITEM (const struct code_range, part, unit->functions)
            if (unit_entry(unit, part->owner, &entry))
                visit_copies_in(&(struct inlined_search){info, visit, context, unit, part}, &entry,
                                0);
    }
}
