#include "report/analysis/symbols/symbols.h"

#include "report/analysis/symbols/binary.h"
#include "report/arrays.h"
#include "report/input/load.h"
#include "report/progress.h"
#include "stats/blame/passing.h"
#include "stats/read/perf_map.h"
#include "stats/strings.h"

#include <unistd.h>

/* An open binary holds a descriptor. */
enum { MAX_OPEN_BINARIES = 256 };

#define REMEDY "; put a copy or its debug file in a folder of HEAPTALLY_DEBUG_PATH"

static GHashTable *binaries; /* by all that a module_row says */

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

static size_t read_module(void *context, const struct module_row *module, uint64_t offset,
                          void *bytes, size_t count)
{
    (void)context;
    return binary_read(binary_of(module, 0), offset, bytes, count);
}

static struct passing_search passing = {.read = read_module};

void symbols_forget(void)
{
    g_clear_pointer(&binaries, g_hash_table_unref);
    passing_search_release(&passing);
}

static void copy_lines(struct location_row *location, const GArray *lines, struct scratch *scratch)
{
    if (!LIST_RESERVE(location->lines, scratch, lines->len))
        return;
    FOR_EACH_ITEM (const struct source_line, found, lines) {
        struct source_line *line = &location->lines.rows[location->lines.count++];
        *line = *found;
        line->function = scratch_text(scratch, found->function, SIZE_MAX);
        line->file = scratch_text(scratch, found->file, SIZE_MAX);
        if (found->folded_with)
            line->folded_with = scratch_text(scratch, found->folded_with, SIZE_MAX);
    }
}

/* The call is the instruction before the one that it returns to. */
static uint64_t call_of(const struct location_row *location)
{
    return (uint64_t)location->offset - 1;
}

static bool is_named(const struct location_row *location)
{
    return location->lines.count > 0 && *location->lines.rows[0].function;
}

struct naming {
    struct process *process;
    pid_t pid;
    struct scratch *scratch;
    struct progress progress;
    size_t done;
};

static void warn(const struct naming *naming, const struct module_row *module, const char *fault,
                 const char *outcome)
{
    g_autofree char *text = g_strdup_printf("%s %s%s.", module->path, fault, outcome);
    process_add_warning(naming->process, text, naming->scratch);
}

/* The library has named what it could of a file that it knew to be going. */
static void name_module(struct naming *naming, struct module_row *module,
                        const GPtrArray *locations)
{
    struct binary *binary = binary_of(module, naming->pid);
    binary_locate_code(binary, module);
    size_t named = 0;
    FOR_EACH_POINTER (struct location_row, location, locations) {
        const GArray *lines = binary_lines_at(binary, call_of(location));
        if (lines->len > 0)
            copy_lines(location, lines, naming->scratch);
        named += is_named(location);
        progress_show(&naming->progress, naming->done++);
    }
    /* The kernel's own code has a name, but no path. */
    if (!g_path_is_absolute(module->path))
        return;
    if (binary_fault(binary))
        warn(naming, module, binary_fault(binary),
             named == 0               ? ", so its frames have no names" REMEDY
             : named < locations->len ? ", so only its exported functions have names" REMEDY
                                      : ", so its frames have no lines" REMEDY);
    else if (binary_debug_fault(binary))
        warn(naming, module, binary_debug_fault(binary), "");
    if (named < locations->len && !binary_fault(binary))
        module->why_unnamed = scratch_text(naming->scratch, binary_why_unnamed(binary), SIZE_MAX);
}

static bool is_folded(const struct location_row *location)
{
    return location->module != NO_MODULE && location->lines.count > 0 &&
           has_text(location->lines.rows[location->lines.count - 1].folded_with);
}

/* Returns the index in `all` of folded code as `caller` calls it, or 0 if that does not tell. */
static int32_t add_as_called(const struct naming *naming, GArray *all, struct location_row folded,
                             const struct location_row *caller, GHashTable *added)
{
    const struct module_row *modules = naming->process->sites.modules.rows;
    g_autofree char *callee =
        g_strdup(binary_callee_at(binary_of(&modules[caller->module], 0), call_of(caller)));
    if (!callee)
        return 0;
    g_autofree char *key = g_strdup_printf("%ld %ld %s", folded.module, folded.offset, callee);
    int32_t known = GPOINTER_TO_INT(g_hash_table_lookup(added, key));
    if (known)
        return known;
    g_autoptr(GArray) lines =
        binary_lines_as(binary_of(&modules[folded.module], 0), call_of(&folded), callee);
    if (!lines)
        return 0;
    copy_lines(&folded, lines, naming->scratch);
    g_hash_table_insert(added, g_steal_pointer(&key), GINT_TO_POINTER(all->len));
    g_array_append_val(all, folded);
    return (int32_t)all->len - 1;
}

/* Folded functions have one address. Where a caller's debug information says which of them it
 * calls, the node gets a location of that function's own. */
static void unfold(const struct naming *naming)
{
    struct call_sites *sites = &naming->process->sites;
    if (!ANY(location, sites->locations, is_folded(location)))
        return;
    struct location_row *old = sites->locations.rows;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof *old);
    g_array_append_vals(all, old, (guint)sites->locations.count);
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_pair = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct node_row));
    g_array_append_vals(nodes, sites->nodes.rows, (guint)sites->nodes.count);
    FOR_EACH_ITEM (struct node_row, node, nodes) {
        if (node->caller == NO_NODE || !is_folded(&old[node->location]))
            continue;
        int32_t caller = sites->nodes.rows[node->caller].location;
        void *pair = key_of_pair((uint32_t)node->location, (uint32_t)caller);
        void *chosen = NULL;
        if (!g_hash_table_lookup_extended(by_pair, pair, NULL, &chosen) &&
            old[caller].module != NO_MODULE)
            chosen = GINT_TO_POINTER(
                add_as_called(naming, all, old[node->location], &old[caller], added));
        g_hash_table_insert(by_pair, pair, chosen);
        node->location = chosen ? GPOINTER_TO_INT(chosen) : node->location;
    }
    struct location_row *rows = scratch_take(naming->scratch, all->len, sizeof *rows);
    if (!rows)
        return;
    sites->locations.rows = memcpy(rows, all->data, all->len * sizeof *rows);
    sites->locations.count = all->len;
    memcpy(sites->nodes.rows, nodes->data, nodes->len * sizeof(struct node_row));
}

bool symbols_resolve_running(struct process *process, pid_t pid, struct scratch *scratch)
{
    struct call_sites *sites = &process->sites;
    if (sites->resolved || sites->locations.count == 0)
        return false;
    g_autoptr(GPtrArray) by_module =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (by_module->len < sites->modules.count)
        g_ptr_array_add(by_module, g_ptr_array_new());
    FOR_EACH (location, sites->locations)
        if (location->module != NO_MODULE)
            g_ptr_array_add(by_module->pdata[location->module], location);
    struct naming naming = {process, pid, scratch,
                            progress_begin("Naming call sites", sites->locations.count), 0};
    struct module_row *module = sites->modules.rows;
    FOR_EACH_POINTER (const GPtrArray, locations, by_module) {
        if (locations->len > 0)
            name_module(&naming, module, locations);
        module++;
    }
    unfold(&naming);
    passing_find(&passing, sites);
    progress_end(&naming.progress);
    sites->resolved = true;
    return true;
}

bool symbols_resolve(struct process *process, struct scratch *scratch)
{
    if (!process->sites.resolved && process->state == PROCESS_EXITED)
        process_name_generated_code(
            process, (struct perf_map_search){.owner = geteuid(), .is_second_look = true}, scratch);
    return symbols_resolve_running(
        process, process->state == PROCESS_RUNNING ? (pid_t)process->pid : 0, scratch);
}

void profile_resolve(struct profile *profile, struct scratch *scratch)
{
    FOR_EACH (process, profile->processes)
        symbols_resolve(process, scratch);
}
