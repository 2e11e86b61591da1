#include "report/analysis/symbols/symbols.h"

#include "report/analysis/symbols/binary.h"
#include "report/arrays.h"
#include "report/input/load.h"
#include "report/progress.h"

/* An open binary may hold two descriptors. */
enum { MAX_OPEN_BINARIES = 256 };

static GHashTable *binaries; /* by all that a module_row says */

void symbols_forget(void)
{
    g_clear_pointer(&binaries, g_hash_table_unref);
}

static struct binary *binary_of(const struct module_row *module, pid_t pid)
{
    if (!binaries)
        binaries =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_close);
    g_autofree char *key = module_key(module);
    struct binary *binary = g_hash_table_lookup(binaries, key);
    if (binary && !(pid && binary_fault(binary)))
        return binary;
    if (g_hash_table_size(binaries) == MAX_OPEN_BINARIES)
        g_hash_table_remove_all(binaries);
    binary = binary_open(module, pid);
    g_hash_table_insert(binaries, g_steal_pointer(&key), binary);
    return binary;
}

static void add_warning(struct process *process, const char *path, const char *fault,
                        struct scratch *scratch)
{
    g_autofree char *text = g_strdup_printf("%s %s, so its frames have no names.", path, fault);
    process_add_warning(process, text, scratch);
}

static void copy_lines(struct location_row *location, const GArray *lines, struct scratch *scratch)
{
    if (!LIST_RESERVE(location->lines, scratch, lines->len))
        return;
    for (guint i = 0; i < lines->len; i++) {
        struct source_line line = g_array_index(lines, struct source_line, i);
        line.function = scratch_text(scratch, line.function, SIZE_MAX);
        line.file = scratch_text(scratch, line.file, SIZE_MAX);
        location->lines.rows[location->lines.count++] = line;
    }
}

bool symbols_resolve_running(struct process *process, pid_t pid, struct scratch *scratch)
{
    struct call_sites *sites = &process->sites;
    if (sites->resolved || sites->locations.count == 0)
        return false;
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    FOR_EACH (location, sites->locations)
        if (location->module != NO_MODULE)
            g_ptr_array_add(locations, location);
    SORT_POINTERS(locations, struct location_row, module, SMALLEST_FIRST);

    struct progress progress = progress_begin("Naming call sites", locations->len);
    struct module_row *module = NULL;
    struct binary *binary = NULL;
    for (guint i = 0; i < locations->len; i++) {
        struct location_row *location = locations->pdata[i];
        if (module != &sites->modules.rows[location->module]) {
            module = &sites->modules.rows[location->module];
            binary = binary_of(module, pid);
            binary_locate_code(binary, module);
            /* The kernel's own code has a name, but no path. */
            if (binary_fault(binary) && g_path_is_absolute(module->path))
                add_warning(process, module->path, binary_fault(binary), scratch);
        }
        /* The call is the instruction before the one that it returns to. */
        copy_lines(location, binary_lines_at(binary, (uint64_t)location->offset - 1), scratch);
        progress_show(&progress, i);
    }
    progress_end(&progress);
    sites->resolved = true;
    return true;
}

bool symbols_resolve(struct process *process, struct scratch *scratch)
{
    return symbols_resolve_running(
        process, process->state == PROCESS_RUNNING ? (pid_t)process->pid : 0, scratch);
}

void profile_resolve(struct profile *profile, struct scratch *scratch)
{
    FOR_EACH (process, profile->processes)
        symbols_resolve(process, scratch);
}
