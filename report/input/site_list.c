#include "report/input/sites_json.h"

#include "stats/text/sites_schema.h"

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
static const struct field list_fields[] = {ROWS(sites, listed_site_fields), {0}};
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
            module_index(sites, modules, frame->module), frame->offset, {&frame->line, 1}};
        sites->nodes.rows[sites->nodes.count++] = (struct node_row){index, caller};
        caller = index;
    }
    site->row.node = caller;
    site->row.phase = NO_PHASE;
    sites->rows.rows[sites->rows.count++] = site->row;
}

bool site_list_read(struct field_reader *reader, const json_t *object, struct call_sites *sites,
                    GError **error)
{
    struct site_list list = {0};
    if (!read_fields(reader, object, list_fields, &list, error))
        return false;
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
