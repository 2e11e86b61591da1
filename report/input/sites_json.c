#include "report/input/sites_json.h"

#include "stats/text/sites_schema.h"

enum { MAX_DIGITS = 19 };

/* A list of strings that hold entries. */
struct entries {
    const struct value *next_line;
    const char *text;
    size_t count;
};

static size_t count_entries(const char *text, size_t length)
{
    enum { BLOCK = 32 }; /* of a size that the compiler counts in a few instructions */
    size_t count = 0;
    for (; length >= BLOCK; length -= BLOCK, text += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (text[i] == ';'));
        count += in_block;
    }
    while (length > 0)
        count += text[--length] == ';';
    return count;
}

static bool entries_open(struct entries *entries, const struct value *tree, const char *key,
                         GError **error)
{
    const struct value *lines = value_member(tree, key);
    *entries = (struct entries){.text = ""};
    if (!value_is(lines, VALUE_LIST))
        return fail(error, ".%s is not a list", key);
    entries->next_line = lines + 1;
    for (size_t i = 0; i < lines->count; i++) {
        const char *text = value_text(&entries->next_line[i]);
        size_t length = text ? entries->next_line[i].count : 0;
        if (length == 0 || text[length - 1] != ';')
            return fail(error, ".%s[%zu] is not text that ends with ';'", key, i);
        entries->count += count_entries(text, length);
    }
    return true;
}

static inline bool take_integer(const char **text, int64_t *value)
{
    bool negative = **text == '-';
    const char *start = *text + negative;
    const char *end = start;
    uint64_t magnitude = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        magnitude = 10 * magnitude + (uint64_t)(*end - '0');
    *text = end;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return end > start && end - start <= MAX_DIGITS && magnitude <= MAX_AMOUNT &&
           (*end == ' ' || *end == ';');
}

/* Fills zeroed columns. Those that a later version added are skipped. */
static inline bool entries_next(struct entries *entries, int64_t *columns, size_t count)
{
    if (!*entries->text)
        entries->text = entries->next_line++->text;
    const char *text = entries->text;
    size_t column = 0;
    do {
        int64_t value;
        if (!take_integer(&text, &value))
            return false;
        if (column < count)
            columns[column++] = value;
    } while (*text++ == ' ');
    entries->text = text;
    return true;
}

/* -1 stands for none. */
static bool is_index_or_none(int64_t index, size_t count)
{
    return index >= -1 && index < (int64_t)count;
}

static bool read_nodes(struct field_reader *reader, const struct value *tree,
                       struct call_sites *sites, GError **error)
{
    struct entries entries;
    if (!entries_open(&entries, tree, "nodes", error))
        return false;
    if (!LIST_RESERVE(sites->nodes, reader->scratch, entries.count))
        return fail(error, ".nodes does not fit in memory");
    for (size_t i = 0; i < entries.count; i++) {
        int64_t columns[NODE_COLUMNS] = {0};
        if (!entries_next(&entries, columns, NODE_COLUMNS))
            return fail(error, ".nodes: entry %zu is not whole numbers within range", i);
        if ((size_t)columns[0] >= sites->locations.count || (size_t)columns[1] > i)
            return fail(error, ".nodes: entry %zu has no such location or caller", i);
        sites->nodes.rows[sites->nodes.count++] = (struct node_row){
            (int32_t)columns[0], columns[1] ? (int32_t)((int64_t)i - columns[1]) : NO_NODE};
    }
    return true;
}

/* Keeps the promise of MAX_AMOUNT. */
static bool take_figures(struct site_row *row, const int64_t *figures, int64_t *sums)
{
    for (size_t i = 0; i < SITE_FIGURES; i++) {
        *site_figure(row, i) = figures[i];
        sums[i] += ABS(figures[i]);
        if (figures[i] < site_fields[i].least || sums[i] > MAX_AMOUNT)
            return false;
    }
    return true;
}

static bool read_rows(struct field_reader *reader, const struct value *tree,
                      struct process *process, GError **error)
{
    struct call_sites *sites = &process->sites;
    struct entries entries;
    if (!entries_open(&entries, tree, "rows", error))
        return false;
    if (!LIST_RESERVE(sites->rows, reader->scratch, entries.count))
        return fail(error, ".rows does not fit in memory");
    int64_t sums[SITE_FIGURES] = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct site_row *row = &sites->rows.rows[sites->rows.count++];
        int64_t columns[SITE_COLUMNS] = {0};
        if (!entries_next(&entries, columns, SITE_COLUMNS) ||
            !take_figures(row, columns + SITE_KEY_COLUMNS, sums))
            return fail(error, ".rows: entry %zu is not whole numbers within range", i);
        row->node = columns[0];
        row->phase = columns[1];
        if (!is_index_or_none(row->node, sites->nodes.count) ||
            !is_index_or_none(row->phase, process->phases.count))
            return fail(error, ".rows: entry %zu has no such node or phase", i);
    }
    for (size_t i = 0; i < SITE_FIGURES; i++)
        if (!add_to_sum(reader, &site_fields[i], sums[i]))
            return fail(error, ".rows has too many %s to add to the others", site_fields[i].key);
    return true;
}

static bool check_modules(const struct call_sites *sites, GError **error)
{
    FOR_EACH (location, sites->locations)
        if (!is_index_or_none(location->module, sites->modules.count))
            return fail(error, ".locations[%td] has no such module",
                        location - sites->locations.rows);
    return true;
}

static bool check_mapped_rows(const struct process *process, GError **error)
{
    const struct call_sites *sites = &process->sites;
    FOR_EACH (row, sites->mapped_rows)
        if (!is_index_or_none(row->node, sites->nodes.count) ||
            !is_index_or_none(row->phase, process->phases.count))
            return fail(error, ".mapped_rows[%td] has no such node or phase",
                        row - sites->mapped_rows.rows);
    return true;
}

static bool check_sightings(const struct call_sites *sites, GError **error)
{
    FOR_EACH (seen, sites->sightings)
        if ((size_t)seen->node >= sites->nodes.count)
            return fail(error, ".sightings[%td] has no such node", seen - sites->sightings.rows);
    return true;
}

static bool check_size(const struct call_sites *sites, struct scratch *scratch, GError **error)
{
    uint16_t *depths = scratch_take(scratch, sites->nodes.count, sizeof *depths);
    if (!depths)
        return fail(error, " does not fit in memory");
    int64_t all_frames = 0;
    for (size_t i = 0; i < sites->nodes.count; i++) {
        const struct node_row *node = &sites->nodes.rows[i];
        int64_t frames = larger((int64_t)sites->locations.rows[node->location].lines.count, 1);
        int64_t depth = frames + (node->caller == NO_NODE ? 0 : depths[node->caller]);
        all_frames += frames;
        if (depth > MAX_STACK_FRAMES)
            return fail(error, " has a stack of more than %d frames", MAX_STACK_FRAMES);
        if (all_frames > MAX_TREE_FRAMES)
            return fail(error, " has more than %d frames", MAX_TREE_FRAMES);
        depths[i] = (uint16_t)depth;
    }
    return true;
}

static bool read_moment(struct field_reader *reader, const struct value *object,
                        const struct process *process, struct moment_row *moment, GError **error)
{
    struct entries entries;
    if (!read_fields(reader, object, moment_fields, moment, error) ||
        !entries_open(&entries, object, "holdings", error))
        return false;
    if (!LIST_RESERVE(moment->holdings, reader->scratch, entries.count))
        return fail(error, ".holdings does not fit in memory");
    int64_t left = moment->live_bytes - moment->other_bytes;
    for (size_t i = 0; i < entries.count; i++) {
        int64_t columns[HOLDING_COLUMNS] = {0};
        bool is_read = entries_next(&entries, columns, HOLDING_COLUMNS);
        struct holding holding = {columns[0], columns[1], columns[2], columns[3], columns[4]};
        if (!is_read || holding.bytes < 0 || holding.bytes > left || holding.exact_frames < 0 ||
            holding.error < 0)
            return fail(error, ".holdings: entry %zu is not whole numbers within range", i);
        if (!is_index_or_none(holding.node, process->sites.nodes.count) ||
            !is_index_or_none(holding.phase, process->phases.count))
            return fail(error, ".holdings: entry %zu has no such node or phase", i);
        left -= holding.bytes;
        moment->holdings.rows[moment->holdings.count++] = holding;
    }
    return left == 0 || fail(error, " does not add up to its live_bytes");
}

static bool read_moments(struct field_reader *reader, const struct value *list,
                         struct process *process, GError **error)
{
    if (list && list->kind != VALUE_LIST)
        return fail(error, ".moments is not a list");
    if (!LIST_RESERVE(process->sites.moments, reader->scratch, value_length(list)))
        return fail(error, ".moments does not fit in memory");
    process->sites.moments.count = value_length(list);
    const struct value *item = list ? list + 1 : NULL;
    for (size_t i = 0; i < value_length(list); i++, item = value_after(item))
        if (!read_moment(reader, item, process, &process->sites.moments.rows[i], error))
            return fail_within(error, ".moments[%zu]", i);
    return true;
}

static bool read_call_tree(struct field_reader *reader, const struct value *tree,
                           struct process *process, GError **error)
{
    struct call_sites *sites = &process->sites;
    return (read_fields(reader, tree, call_tree_fields, sites, error) &&
            check_modules(sites, error) && read_nodes(reader, tree, sites, error) &&
            read_rows(reader, tree, process, error) && check_mapped_rows(process, error) &&
            check_sightings(sites, error)) ||
           fail_within(error, ".call_tree");
}

struct listed_frame {
    const char *module;
    int64_t offset;
    struct source_line line;
};

struct listed_site {
    struct site_row row;
    LIST(struct listed_frame) frames;
};

struct site_list {
    LIST(struct listed_site) sites;
};

#define ROW struct listed_frame
static const struct field frame_fields[] = {
    TEXT(module), NUMBER(offset, INT64_MIN, INT64_MAX), FLAT(line, source_line_fields), {0}};
#undef ROW

#define ROW struct listed_site
static const struct field listed_site_fields[] = {
    FLAT(row, site_fields), ROWS(frames, frame_fields), {0}};
#undef ROW

#define ROW struct site_list
static const struct field list_field = ROWS(sites, listed_site_fields);
#undef ROW

static int64_t module_index(struct call_sites *sites, GHashTable *modules, const char *path)
{
    if (!*path)
        return NO_MODULE;
    struct module_row *module = g_hash_table_lookup(modules, path);
    if (!module) {
        module = &sites->modules.rows[sites->modules.count++];
        *module = (struct module_row){.path = path, .build_id = ""};
        g_hash_table_insert(modules, (void *)path, module);
    }
    return module - sites->modules.rows;
}

/* Each frame gets a location and a node of its own. */
static void add_site(struct call_sites *sites, GHashTable *modules, struct listed_site *site)
{
    int32_t caller = NO_NODE;
    for (size_t i = site->frames.count; i-- > 0;) {
        struct listed_frame *frame = &site->frames.rows[i];
        int32_t index = (int32_t)sites->nodes.count;
        sites->locations.rows[sites->locations.count++] = (struct location_row){
            module_index(sites, modules, frame->module), frame->offset, .lines = {&frame->line, 1}};
        sites->nodes.rows[sites->nodes.count++] = (struct node_row){index, caller};
        caller = index;
    }
    site->row.node = caller;
    site->row.phase = NO_PHASE;
    sites->rows.rows[sites->rows.count++] = site->row;
}

static bool read_listed_sites(struct field_reader *reader, const struct value *json,
                              struct site_list *list, GError **error)
{
    AUTO_DOCUMENT struct document document = {0};
    struct syntax_fault fault;
    if (value_is(json, VALUE_SKIPPED)) {
        if (!document_parse(&document, json->text, json->count, (const char *[]){NULL}, &fault))
            return fail(error, " cannot be read: %s", fault.cause);
        json = document.values;
    }
    return read_field(reader, json, &list_field, &list->sites, error);
}

/* For a process that has "sites" but no "call_tree", as when a script wrote it. */
static bool read_site_list(struct field_reader *reader, const struct value *object,
                           struct call_sites *sites, GError **error)
{
    struct site_list list = {0};
    if (!read_listed_sites(reader, value_member(object, "sites"), &list, error))
        return fail_within(error, ".sites");
    size_t frames = 0;
    FOR_EACH (site, list.sites)
        frames += site->frames.count;
    if (!LIST_RESERVE(sites->modules, reader->scratch, frames) ||
        !LIST_RESERVE(sites->locations, reader->scratch, frames) ||
        !LIST_RESERVE(sites->nodes, reader->scratch, frames) ||
        !LIST_RESERVE(sites->rows, reader->scratch, list.sites.count))
        return fail(error, ".sites does not fit in memory");
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (site, list.sites)
        add_site(sites, modules, site);
    sites->resolved = true; /* Without build ids nothing more can safely be looked up. */
    return true;
}

bool sites_read_json(struct field_reader *reader, const struct value *object,
                     struct process *process, GError **error)
{
    struct call_sites *sites = &process->sites;
    static const struct field exact_sites_field[] = {{EXACT_SITES_KEY, .kind = FIELD_FLAG}, {0}};
    bool has_exact_sites = false;
    if (!read_fields(reader, object, stacks_fields, sites, error) ||
        !read_fields(reader, object, exact_sites_field, &has_exact_sites, error))
        return false;
    const struct value *tree = value_member(object, "call_tree");
    if (tree ? !read_call_tree(reader, tree, process, error)
             : !read_site_list(reader, object, sites, error))
        return false;
    if (tree && !read_moments(reader, value_member(object, "moments"), process, error))
        return false;
    if (!value_member(object, "stacks"))
        sites->mode = sites->rows.count > 0 ? STACKS_ALL : STACKS_NONE;
    sites->only_sampled = sites->mode == STACKS_SAMPLED && !has_exact_sites;
    if (!tree || !process->limit.measured)
        process->limit.stack = NO_NODE;
    if (!is_index_or_none(process->limit.stack, sites->nodes.count))
        return fail(error, ".limit.stack is no node of the call tree");
    return check_size(sites, reader->scratch, error);
}
