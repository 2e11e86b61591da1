#include "stats/sites/tree.h"

#include "stats/host/perf_map_file.h"

#include <string.h>

static uint64_t location_key(uint32_t module, int64_t offset)
{
    return (module + 1) * LOCATION_OFFSET_LIMIT | (uint64_t)offset;
}

static uint64_t node_key(uint32_t caller, uint32_t location)
{
    return (uint64_t)location << 32 | caller;
}

/* A new stack adds its nodes in a run, each called by the one before. Those need no index, which
 * saves most of its memory and its cache misses. `location` is a link. */
static uint32_t find_callee(const struct call_tree *tree, uint32_t caller, uint32_t location)
{
    if (caller == table_rows(tree->record, TABLE_NODES))
        return 0;
    const struct stored_node *next = table_row(tree->record, TABLE_NODES, caller);
    if (caller != EMPTY_STACK && shared_read(&next->caller) == caller &&
        next->location == location - 1)
        return caller + 1;
    return (uint32_t)map_get(&tree->nodes, node_key(caller, location));
}

static uint32_t find_node(const struct call_tree *tree, uint32_t caller,
                          const struct module_row *file, int64_t offset)
{
    uint32_t module = file ? (uint32_t)map_get(&tree->modules, (uintptr_t)file) : 0;
    if (file && !module)
        return 0;
    uint32_t location = (uint32_t)map_get(&tree->locations, location_key(module, offset));
    return location ? find_callee(tree, caller, location) : 0;
}

static bool is_same_file(const struct stored_module *module, const struct module_row *file)
{
    return module->file_bytes == file->file_bytes &&
           module->modified_unix_ns == file->modified_unix_ns &&
           strncmp(module->build_id, file->build_id, sizeof module->build_id) == 0 &&
           strncmp(module->path, file->path, sizeof module->path) == 0;
}

void stored_module_fill(struct stored_module *module, const struct module_row *file)
{
    module->file_bytes = file->file_bytes;
    module->modified_unix_ns = file->modified_unix_ns;
    memcpy(module->build_id, file->build_id, strnlen(file->build_id, sizeof module->build_id));
    memcpy(module->path, file->path, strnlen(file->path, sizeof module->path));
}

/* A library that is loaded again, wherever that is, keeps its row. */
static uint32_t store_module(struct record *record, const struct module_row *file)
{
    uint32_t link;
    for (link = table_rows(record, TABLE_MODULES); link; link--)
        if (is_same_file(table_row(record, TABLE_MODULES, link - 1), file))
            return link;
    struct stored_module *module = table_append_link(record, TABLE_MODULES, &link);
    if (module)
        stored_module_fill(module, file);
    return link;
}

static uint32_t add_module(struct call_tree *tree, const struct module_row *file)
{
    uint32_t link = (uint32_t)map_get(&tree->modules, (uintptr_t)file);
    if (link)
        return link;
    link = store_module(tree->record, file);
    return link && map_put(&tree->modules, (uintptr_t)file, link) ? link : 0;
}

static uint32_t add_location(struct call_tree *tree, const struct module_row *file, int64_t offset)
{
    uint32_t module = file ? add_module(tree, file) : 0;
    if (file && !module)
        return 0;
    uint32_t link = (uint32_t)map_get(&tree->locations, location_key(module, offset));
    if (link)
        return link;
    struct stored_location *location = table_append_link(tree->record, TABLE_LOCATIONS, &link);
    if (!location)
        return 0;
    *location = (struct stored_location){.module = module,
                                         .offset = offset,
                                         .map_bytes = !file && offset ? perf_map_own_bytes() : 0};
    return map_put(&tree->locations, location_key(module, offset), link) ? link : 0;
}

static uint32_t add_node(struct call_tree *tree, uint32_t caller, const struct module_row *file,
                         int64_t offset)
{
    uint32_t location = add_location(tree, file, offset);
    if (!location)
        return 0;
    uint32_t link = find_callee(tree, caller, location);
    if (link)
        return link;
    struct stored_node *node = table_append_link(tree->record, TABLE_NODES, &link);
    if (!node)
        return 0;
    node->location = location - 1;
    shared_write(&node->caller, caller);
    bool is_in_run = caller != EMPTY_STACK && link == caller + 1;
    return is_in_run || map_put(&tree->nodes, node_key(caller, location), link) ? link : 0;
}

uint32_t call_tree_extend(struct call_tree *tree, uint32_t caller, const struct module_row *file,
                          int64_t offset)
{
    if (caller == SPILLED_STACK)
        return SPILLED_STACK;
    uint32_t node = find_node(tree, caller, file, offset);
    if (node)
        return node;
    lock_take(&tree->record->lock);
    node = add_node(tree, caller, file, offset);
    lock_release(&tree->record->lock);
    return node ? node : SPILLED_STACK;
}
