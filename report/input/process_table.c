#include "report/input/process_table.h"

#include "stats/host/procfs.h"
#include "stats/record/registry.h"

GArray *process_table_read(void)
{
    GArray *table = g_array_new(FALSE, FALSE, sizeof(struct visible_process));
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    struct visible_process row = {.id.pid_namespace = procfs_pid_namespace()};
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_ascii_isdigit(*name) &&
            process_identify_beside((pid_t)digits_read(&name), &row.id, &row.parent) == 0)
            g_array_append_val(table, row);
    return table;
}

char *process_file(pid_t pid, const char *name, gsize *bytes)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;
    return g_file_get_contents(path, &text, bytes, NULL) ? text : g_strdup("");
}

static bool maps_record(pid_t pid, const struct process_id *id)
{
    char name[REGISTRY_NAME_BYTES];
    registry_name(&(struct registry_entry){.id = *id}, name);
    g_autofree char *ending = g_strdup_printf("/%s\n", name);
    g_autofree char *maps = process_file(pid, "maps", NULL);
    return strstr(maps, ending);
}

/* The line has a pid for each namespace, the innermost last. Linux before 4.1 has no such line. */
static bool has_innermost_pid(pid_t pid, const struct process_id *own)
{
    g_autofree char *status = process_file(pid, "status", NULL);
    const char *line = strstr(status, "\nNSpid:");
    if (!line)
        return *status && (pid == own->pid || maps_record(pid, own));
    int64_t innermost = 0;
    for (line += strlen("\nNSpid:"); *line == '\t';)
        innermost = digits_read(&line);
    return innermost == own->pid;
}

bool process_calls_itself(const struct process_id *visible, const struct process_id *own)
{
    /* Without a /proc of its own, it knew only its pid. */
    if (!own->start_ticks && !own->pid_namespace)
        return has_innermost_pid(visible->pid, own) && maps_record(visible->pid, own);
    if (!is_same_start(visible->start_ticks, own->start_ticks) ||
        !has_innermost_pid(visible->pid, own))
        return false;
    /* That of a process that is not dumpable cannot be read. */
    uint32_t namespace = procfs_namespace(visible->pid, "ns/pid");
    return !namespace || namespace == own->pid_namespace;
}

GArray *process_tree_read(pid_t root)
{
    g_autoptr(GArray) table = process_table_read();
    GArray *tree = g_array_new(FALSE, FALSE, sizeof(struct visible_process));
    FOR_EACH_ITEM (const struct visible_process, row, table)
        if (row->id.pid == root)
            g_array_append_val(tree, *row);
    for (guint i = 0; i < tree->len; i++) {
        pid_t parent = g_array_index(tree, struct visible_process, i).id.pid;
        FOR_EACH_ITEM (const struct visible_process, row, table)
            if (row->parent == parent && row->id.pid != root)
                g_array_append_val(tree, *row);
    }
    return tree;
}

char *process_name(pid_t pid)
{
    return g_strchomp(process_file(pid, "comm", NULL));
}
