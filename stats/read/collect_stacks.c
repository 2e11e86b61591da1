/* The call tree of a profile. */
#include "stats/read/collection.h"
#include "stats/record/site_rows.h"

static bool collect_modules(const struct record *copy, struct scratch *scratch,
                            struct call_sites *sites)
{
    if (!LIST_RESERVE(sites->modules, scratch, table_rows(copy, TABLE_MODULES)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_MODULES); row++) {
        const struct stored_module *module = table_row(copy, TABLE_MODULES, row);
        sites->modules.rows[sites->modules.count++] = (struct module_row){
            .path = scratch_text(scratch, module->path, sizeof module->path),
            .build_id = scratch_text(scratch, module->build_id, sizeof module->build_id),
            .file_bytes = module->file_bytes,
            .modified_unix_ns = module->modified_unix_ns,
        };
    }
    return true;
}

static bool collect_locations(const struct record *copy, struct scratch *scratch,
                              struct call_sites *sites)
{
    if (!LIST_RESERVE(sites->locations, scratch, table_rows(copy, TABLE_LOCATIONS)))
        return false;
    for (uint32_t row = 0; row < table_rows(copy, TABLE_LOCATIONS); row++) {
        const struct stored_location *location = table_row(copy, TABLE_LOCATIONS, row);
        if (location->module > sites->modules.count || location->offset < 0)
            return false;
        sites->locations.rows[sites->locations.count++] =
            (struct location_row){.module = (int64_t)location->module - 1,
                                  .offset = location->offset,
                                  .map_bytes = location->map_bytes};
    }
    return true;
}

static bool collect_nodes(const struct record *copy, struct scratch *scratch,
                          struct call_sites *sites)
{
    uint32_t count = table_rows(copy, TABLE_NODES);
    uint16_t *depths = scratch_take(scratch, count + 1, sizeof *depths); /* by link */
    if (!depths || !LIST_RESERVE(sites->nodes, scratch, count))
        return false;
    for (uint32_t row = 0; row < count; row++) {
        const struct stored_node *node = table_row(copy, TABLE_NODES, row);
        if (node->location >= sites->locations.count || node->caller > row ||
            depths[node->caller] == MAX_FRAMES)
            return false;
        depths[row + 1] = (uint16_t)(depths[node->caller] + 1);
        sites->nodes.rows[sites->nodes.count++] = (struct node_row){
            .location = (int32_t)node->location, .caller = (int32_t)node->caller - 1};
    }
    return true;
}

bool collect_stacks(const struct collection *collection)
{
    struct call_sites *sites = &collection->process->sites;
    return collect_modules(collection->copy, collection->scratch, sites) &&
           collect_locations(collection->copy, collection->scratch, sites) &&
           collect_nodes(collection->copy, collection->scratch, sites);
}
