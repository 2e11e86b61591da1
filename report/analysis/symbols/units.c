#include "report/analysis/symbols/units.h"

#include "report/analysis/symbols/cursor.h"
#include "report/analysis/symbols/debug_files.h"
#include "report/analysis/symbols/entries.h"
#include "report/analysis/symbols/split_units.h"
#include "stats/strings.h"

static Dwarf *begin_view(struct elf_file *file)
{
    struct named_bytes sections[MAX_VIEW_SECTIONS] = {
        {.name = ".debug_info"},        {.name = ".debug_abbrev"},   {.name = ".debug_str"},
        {.name = ".debug_str_offsets"}, {.name = ".debug_line"},     {.name = ".debug_line_str"},
        {.name = ".debug_addr"},        {.name = ".debug_rnglists"}, {.name = ".debug_ranges"},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i].bytes = elf_file_section(file, sections[i].name);
    /* libdw refuses a file of strings alone, as dwz may make, but does not look into this. */
    if (sections[0].bytes.count == 0)
        sections[0].bytes = bytes_from(sections[2].bytes, 0, 1);
    return dwarf_view_begin(file, sections, COUNT_OF(sections));
}

static uint64_t code_start_of(Elf *elf)
{
    uint64_t start = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            start = MIN(start, header.sh_addr);
    return start;
}

bool range_walk_on(struct range_walk *walk, const struct unit *unit, Dwarf_Die *entry)
{
    if (walk->next == 0)
        walk->base = UINT64_MAX; /* libdw leaves it so for a single range, which has no base */
    walk->next = dwarf_ranges(entry, walk->next, &walk->base, &walk->start, &walk->end);
    if (walk->next > 0 && walk->base == 0) {
        walk->start += unit->base;
        walk->end += unit->base;
    }
    return walk->next > 0;
}

/* Returns whether the entry has any code. */
static bool add_ranges(const struct units *units, const struct unit *unit, Dwarf_Die *entry,
                       GArray *ranges, const void *owner)
{
    guint earlier = ranges->len;
    for (struct range_walk walk = {0}; range_walk_on(&walk, unit, entry);)
        if (walk.start >= units->code_start)
            code_ranges_add(ranges, walk.start, walk.end, owner);
    return ranges->len > earlier;
}

static void unit_free(struct unit *unit)
{
    if (unit->functions) {
        g_array_unref(unit->functions);
        g_array_unref(unit->scopes);
        g_ptr_array_unref(unit->dropped);
    }
    g_free(unit);
}

static struct unit *add_unit(struct units *units, Dwarf_Die root)
{
    struct unit *unit = g_new(struct unit, 1);
    *unit = (struct unit){.root = root, .whole = root};
    g_hash_table_insert(units->by_handle, root.cu, unit);
    return unit;
}

static void open_shared(struct units *units, struct elf_file *file, char *const *folders)
{
    const char *name;
    units->shared_file = shared_debug_file_of(folders, file, &name);
    units->shared = units->shared_file ? begin_view(units->shared_file) : NULL;
    if (units->shared)
        dwarf_setalt(units->dwarf, units->shared);
    else if (name)
        units->fault =
            g_strdup_printf("keeps debug information in %s, which is missing, so inlined "
                            "calls may have no names; add its folder to "
                            "HEAPTALLY_DEBUG_PATH",
                            name);
}

struct units *units_new(struct elf_file *file, const char *path, char *const *folders)
{
    struct units *units = g_new(struct units, 1);
    *units = (struct units){
        .dwarf = elf_file_has_section(file, ".debug_info") ? begin_view(file) : NULL,
        .code_start = code_start_of(file->elf),
        .ranges = code_ranges_new(),
        .by_handle = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_free),
        .line_tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)line_table_free)};
    if (file->has_unreadable_section)
        units->fault = g_strdup("has debug sections that cannot be unpacked, so its frames may "
                                "lack lines; link it with --compress-debug-sections=zlib");
    else if (units->dwarf)
        open_shared(units, file, folders);
    else if (elf_file_has_section(file, ".debug_info"))
        units->fault = g_strdup_printf(
            "has debug information that libdw refuses (%s), so its frames have no lines",
            dwarf_errmsg(-1));
    if (!units->dwarf)
        return units;
    g_autofree char *real = real_path_of(path);
    units->lines = elf_file_section(file, ".debug_line");
    units->split = split_units_new(folders, (const char *const[]){path, real, file->path, NULL},
                                   elf_file_section(file, ".debug_addr"),
                                   elf_file_section(file, ".debug_ranges"));
    Dwarf_Die root;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(units->dwarf, at, &at, NULL, NULL, &root, NULL) == 0;) {
        struct unit *unit = add_unit(units, root);
        add_ranges(units, unit, &root, units->ranges, unit);
    }
    code_ranges_sort(units->ranges);
    return units;
}

void units_free(struct units *units)
{
    g_clear_pointer(&units->split, split_units_free);
    dwarf_view_end(units->dwarf);
    dwarf_view_end(units->shared);
    elf_file_close(units->shared_file);
    g_hash_table_unref(units->line_tables);
    g_hash_table_unref(units->by_handle);
    g_array_unref(units->ranges);
    g_free(units->fault);
    g_free(units);
}

bool tag_names_a_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_children(const struct units *units, struct unit *unit, Dwarf_Die *parent,
                           void *scope, int depth)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration) &&
            !add_ranges(units, unit, &child, unit->functions, child.addr))
            g_ptr_array_add(unit->dropped, child.addr);
        if (tag_names_a_scope(tag) && scope)
            code_ranges_add(unit->scopes, (uintptr_t)child.addr, (uintptr_t)child.addr + 1, scope);
        if (tag_names_a_scope(tag))
            index_children(units, unit, &child, child.addr, depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module)
            index_children(units, unit, &child, scope, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static void join_split_part(struct units *units, struct unit *unit)
{
    Dwarf_Die whole;
    if (split_units_find(units->split, &unit->root, &whole)) {
        unit->whole = whole;
        dwarf_lowpc(&unit->root, &unit->base);
        g_hash_table_steal(units->by_handle, unit->root.cu);
        g_hash_table_insert(units->by_handle, whole.cu, unit);
    } else if (!units->fault) {
        units->fault = g_strdup_printf(
            "keeps debug information in %s, which is missing or of another build, so inlined calls "
            "are not shown; put that or the .dwp file beside it",
            base_name(split_unit_name(&unit->root)));
    }
}

struct unit *unit_index(struct units *units, const struct unit *owner)
{
    struct unit *unit = (struct unit *)owner;
    if (unit->functions)
        return unit;
    unit->functions = code_ranges_new();
    unit->dropped = g_ptr_array_new();
    unit->scopes = code_ranges_new(); /* they come in order */
    if (dwarf_cu_getdwarf(unit->root.cu) == units->dwarf && split_unit_name(&unit->root))
        join_split_part(units, unit);
    index_children(units, unit, &unit->whole, NULL, 0);
    code_ranges_sort(unit->functions);
    return unit;
}

bool unit_entry(const struct unit *unit, const void *address, Dwarf_Die *entry)
{
    return dwarf_die_addr_die(dwarf_cu_getdwarf(unit->whole.cu), (void *)address, entry);
}

/* It has no scopes, and after LTO its declarations lie in units that need no index otherwise. */
static bool is_c(Dwarf_Die *root)
{
    uint64_t language = number_of(root, DW_AT_language);
    return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

bool go_to_scope(struct units *units, Dwarf_Die *entry)
{
    struct unit *unit = g_hash_table_lookup(units->by_handle, entry->cu);
    Dwarf_Die root;
    if (!unit && dwarf_diecu(entry, &root, NULL, NULL))
        unit = add_unit(units, root);
    if (unit && is_c(&unit->whole))
        return false;
    const struct code_range *scope =
        unit ? code_ranges_find(unit_index(units, unit)->scopes, (uintptr_t)entry->addr, NULL)
             : NULL;
    return scope && unit_entry(unit, scope->owner, entry);
}

const struct line_table *unit_lines(struct units *units, struct unit *unit)
{
    if (!dwarf_hasattr(&unit->root, DW_AT_stmt_list))
        return NULL;
    uint64_t offset = number_of(&unit->root, DW_AT_stmt_list);
    struct line_table *table = g_hash_table_lookup(units->line_tables, GSIZE_TO_POINTER(offset));
    if (!table) {
        table = line_table_take(bytes_from(units->lines, offset, SIZE_MAX), units->code_start);
        g_hash_table_insert(units->line_tables, GSIZE_TO_POINTER(offset), table);
    }
    return table;
}

const char *unit_file(struct units *units, struct unit *unit, uint64_t index)
{
    Dwarf_Files *files;
    return unit_lines(units, unit) && dwarf_getsrcfiles(&unit->root, &files, NULL) == 0
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}
