#include "report/analysis/symbols/split_units.h"

#include "report/analysis/symbols/cursor.h"
#include "report/analysis/symbols/entries.h"
#include "report/arrays.h"
#include "stats/strings.h"

enum { INFO, ABBREVIATIONS, STRING_OFFSETS, RANGE_LISTS, STRINGS, ADDRESSES, RANGES, SECTIONS };

static const struct {
    const char *name;
    uint32_t column; /* what a package's index calls it */
} kinds[SECTIONS] = {
    [INFO] = {".debug_info.dwo", 1},
    [ABBREVIATIONS] = {".debug_abbrev.dwo", 3},
    [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [RANGE_LISTS] = {".debug_rnglists.dwo", 8},
    [STRINGS] = {".debug_str.dwo", 0},
    [ADDRESSES] = {".debug_addr.dwo", 0},
    [RANGES] = {".debug_ranges.dwo", 0},
};

struct source {
    struct elf_file *file;
    struct bytes sections[ADDRESSES];
    struct bytes index; /* of a package */
};

struct split_units {
    char *const *folders;
    GStrv paths;
    struct bytes addresses;
    struct bytes ranges;
    GHashTable *sources; /* by path; NULL where there is no file */
    GPtrArray *views;
};

static void source_free(struct source *source)
{
    if (source)
        elf_file_close(source->file);
    g_free(source);
}

struct split_units *split_units_new(char *const *folders, const char *const *paths,
                                    struct bytes addresses, struct bytes ranges)
{
    struct split_units *units = g_new(struct split_units, 1);
    *units = (struct split_units){
        folders,
        g_strdupv((char **)paths),
        addresses,
        ranges,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_free),
        g_ptr_array_new_with_free_func((GDestroyNotify)dwarf_view_end)};
    return units;
}

void split_units_free(struct split_units *units)
{
    g_ptr_array_unref(units->views);
    g_hash_table_unref(units->sources);
    g_strfreev(units->paths);
    g_free(units);
}

const char *split_unit_name(Dwarf_Die *unit)
{
    const char *name = own_text_of(unit, DW_AT_dwo_name);
    return name ? name : own_text_of(unit, DW_AT_GNU_dwo_name);
}

static struct source *source_at(struct split_units *units, const char *path)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(units->sources, path, NULL, &known))
        return known;
    struct elf_file *file = elf_file_open(path);
    struct source *source = file ? g_new(struct source, 1) : NULL;
    g_hash_table_insert(units->sources, g_strdup(path), source);
    if (!source)
        return NULL;
    *source = (struct source){file, .index = elf_file_section(file, ".debug_cu_index")};
    for (size_t i = 0; i < COUNT_OF(source->sections); i++)
        source->sections[i] = elf_file_section(file, kinds[i].name);
    return source;
}

static uint64_t cell(struct bytes table, uint64_t index, size_t width)
{
    struct bytes rest = bytes_from(table, index * width, width);
    return take_number(&rest, width);
}

/* Returns the unit's row in a package's hash table, from 1, or 0. */
static uint64_t row_of(struct bytes ids, struct bytes rows, uint64_t id)
{
    uint64_t slots = ids.count / sizeof id;
    for (uint64_t tries = 0, at = id; tries < slots; tries++, at += id >> 32 | 1) {
        uint64_t row = cell(rows, at % slots, 4);
        if (row == 0 || cell(ids, at % slots, sizeof id) == id)
            return row;
    }
    return 0;
}

/* Cuts a package's sections to what one unit has put in them. */
static bool cut_to_unit(struct bytes index, uint64_t id, struct named_bytes *sections)
{
    take_bytes(&index, 4); /* the version */
    uint64_t columns = take_number(&index, 4);
    uint64_t unit_count = take_number(&index, 4);
    uint64_t slots = take_number(&index, 4);
    struct bytes ids = take_bytes(&index, slots * sizeof id);
    uint64_t row = row_of(ids, take_bytes(&index, slots * 4), id);
    struct bytes heading = take_bytes(&index, columns * 4);
    for (uint64_t column = 0; row && column < heading.count / 4; column++)
        for (size_t i = 0; i < STRINGS; i++)
            if (kinds[i].column == cell(heading, column, 4))
                sections[i].bytes =
                    bytes_from(sections[i].bytes, cell(index, (row - 1) * columns + column, 4),
                               cell(index, (unit_count + row - 1) * columns + column, 4));
    return row > 0;
}

static uint64_t id_of(Dwarf_Die *unit)
{
    uint64_t id = number_of(unit, DW_AT_GNU_dwo_id);
    if (!id)
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

static bool find_in(struct split_units *units, const char *path, Dwarf_Die *skeleton,
                    Dwarf_Die *unit)
{
    const struct source *source = source_at(units, path);
    if (!source)
        return false;
    struct named_bytes sections[SECTIONS] = {0};
    for (size_t i = 0; i < SECTIONS; i++)
        sections[i].name = kinds[i].name;
    for (size_t i = 0; i < COUNT_OF(source->sections); i++)
        sections[i].bytes = source->sections[i];
    sections[ADDRESSES].bytes = bytes_from(
        units->addresses,
        number_of(skeleton, DW_AT_addr_base) + number_of(skeleton, DW_AT_GNU_addr_base), SIZE_MAX);
    sections[RANGES].bytes =
        bytes_from(units->ranges, number_of(skeleton, DW_AT_GNU_ranges_base), SIZE_MAX);
    uint64_t id = id_of(skeleton);
    if (source->index.count > 0 && !cut_to_unit(source->index, id, sections))
        return false;
    Dwarf *view = dwarf_view_begin(source->file, sections, SECTIONS);
    for (Dwarf_CU *at = NULL; dwarf_get_units(view, at, &at, NULL, NULL, unit, NULL) == 0;) {
        if (dwarf_tag(unit) == DW_TAG_compile_unit && id_of(unit) == id) {
            g_ptr_array_add(units->views, view);
            return true;
        }
    }
    dwarf_view_end(view);
    return false;
}

static void add_places(GPtrArray *paths, char *const *folders, const char *folder, const char *name)
{
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, base_name(name), NULL));
    for (; *folders; folders++) {
        g_ptr_array_add(paths, g_build_filename(*folders, folder, name, NULL));
        g_ptr_array_add(paths, g_build_filename(*folders, name, NULL));
        g_ptr_array_add(paths, g_build_filename(*folders, base_name(name), NULL));
    }
}

bool split_units_find(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    const char *name = split_unit_name(skeleton);
    const char *built_in = own_text_of(skeleton, DW_AT_comp_dir);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_places(paths, units->folders, built_in && *name != '/' ? built_in : "", name);
    for (char **path = units->paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        g_autofree char *package = g_strconcat(base_name(*path), ".dwp", NULL);
        g_autofree char *among_debug_files = g_strconcat("/usr/lib/debug", *path, ".dwp", NULL);
        add_places(paths, units->folders, folder, package);
        add_places(paths, units->folders, folder, name);
        g_ptr_array_add(paths, g_steal_pointer(&among_debug_files));
    }
    FOR_EACH_POINTER (const char, path, paths)
        if (find_in(units, path, skeleton, unit))
            return true;
    return false;
}
