#include "report/input/find.h"

#include "report/input/process_table.h"
#include "report/input/shared_memory.h"
#include "report/same_file.h"
#include "stats/host/procfs.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 64 };

/* Each folder of shared memory is listed once. */
static GHashTable *listings_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

static const GArray *listing_of(GHashTable *listings, const char *shared_memory)
{
    if (shared_memory && !g_hash_table_contains(listings, shared_memory))
        g_hash_table_insert(listings, (void *)shared_memory, records_in(shared_memory));
    return shared_memory ? g_hash_table_lookup(listings, shared_memory) : NULL;
}

static const struct found_record *shown_as(const GArray *records, pid_t pid)
{
    FOR_EACH_ITEM (const struct found_record, record, records)
        if (record->visible.pid == pid && !record->entry.replaced)
            return record;
    return NULL;
}

static const struct found_record *of_running(GHashTable *listings, pid_t pid)
{
    const struct found_record *found = shown_as(listing_of(listings, SHARED_MEMORY), pid);
    return found ? found : shown_as(listing_of(listings, shared_memory_of(pid)), pid);
}

/* A container's pid is taken only for a process that has no other here. */
static const struct found_record *newest_with_pid(const GArray *records, pid_t pid, bool is_local)
{
    const struct found_record *newest = NULL;
    FOR_EACH_ITEM (const struct found_record, record, records) {
        const struct process_id *id = &record->entry.id;
        if (id->pid == pid && !record->entry.replaced && record_is_local(record) == is_local &&
            (!record->visible.pid || id->pid_namespace == record->visible.pid_namespace) &&
            (!newest || id->start_ticks > newest->entry.id.start_ticks))
            newest = record;
    }
    return newest;
}

static GArray *tree_of(GHashTable *listings, pid_t root)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(struct found_record));
    g_autoptr(GArray) tree = process_tree_read(root);
    FOR_EACH_ITEM (const struct visible_process, process, tree) {
        const struct found_record *record = of_running(listings, process->id.pid);
        if (record)
            g_array_append_val(records, *record);
    }
    return records;
}

static bool is_launcher(pid_t pid)
{
    g_autofree char *name = process_name(pid);
    return g_str_equal(name, "heaptally");
}

/* After `heaptally run ... &` the launcher's pid is the one that a shell knows. */
static const struct found_record *launched_by(GHashTable *listings, pid_t pid)
{
    g_autoptr(GArray) tree = is_launcher(pid) ? process_tree_read(pid) : NULL;
    const struct found_record *found = NULL;
    FOR_EACH_ITEM (const struct visible_process, process, tree)
        if (!found && process->parent == pid)
            found = of_running(listings, process->id.pid);
    return found;
}

static bool explain_ended(const GArray *records, pid_t pid, GError **error)
{
    const struct found_record *newest = NULL;
    FOR_EACH_ITEM (const struct found_record, record, records)
        if (!record->alive && !record->entry.replaced && !record_is_local(record) &&
            !record_is_given_up(record) &&
            (!newest || record->entry.id.start_ticks > newest->entry.id.start_ticks))
            newest = record;
    if (!newest)
        return fail(error,
                    "there is no process %d, and none left a record; one that exits normally "
                    "leaves a profile instead, and so do those of a run in which many were killed",
                    pid);
    g_autofree char *path = record_path(newest);
    return fail(error,
                "there is no process %d; a container's record has only the pid from inside it, and "
                "for the newest, of pid %d, run: heaptally report %s",
                pid, newest->entry.id.pid, path);
}

/* The program that had the shim and started this one without, or NULL. */
static char *dropper_of_preload(const GArray *records, pid_t pid)
{
    if (process_may_load_shim(pid) || process_is_preloaded(pid))
        return NULL;
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered before;
    struct process_id id;
    for (int steps = 0; steps < MOST_ANCESTORS && pid > 0; steps++) {
        FOR_EACH_ITEM (const struct found_record, record, records)
            if (record->visible.pid == pid &&
                record_read(record, RECORD_WITHOUT_SITES, &scratch, &before, NULL))
                return g_strdup(before.process.program);
        if (process_is_preloaded(pid))
            return process_name(pid);
        if (process_identify(pid, &id, &pid) < 0)
            break;
    }
    return NULL;
}

static bool explain_absence(GHashTable *listings, pid_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    struct stat process;
    if (stat(path, &process) != 0 && pid_may_exist(pid))
        return fail(error, "process %d has no record that this user can read, and /proc hides it",
                    pid);
    if (stat(path, &process) != 0)
        return explain_ended(listing_of(listings, SHARED_MEMORY), pid, error);
    if (geteuid() != 0 && process.st_uid != geteuid())
        return fail(error, "process %d belongs to another user (uid %u)", pid, process.st_uid);
    g_autofree char *dropper = dropper_of_preload(listing_of(listings, SHARED_MEMORY), pid);
    if (dropper && *dropper)
        return fail(error, "process %d has no record: %s started it without LD_PRELOAD", pid,
                    dropper);
    g_autoptr(GArray) below = tree_of(listings, pid);
    if (below->len > 0)
        return fail(error, "process %d has no record, but its descendant %d has", pid,
                    record_pid(&g_array_index(below, struct found_record, 0)));
    return fail(
        error,
        "process %d has no record: it was not started under heaptally, had no shared memory, "
        "or was forked and has not yet used its heap; 'heaptally attach %d' starts counting",
        pid, pid);
}

bool record_find(pid_t pid, struct found_record *record, GError **error)
{
    g_autoptr(GHashTable) listings = listings_new();
    const GArray *here = listing_of(listings, SHARED_MEMORY);
    const struct found_record *found = of_running(listings, pid);
    found = found ? found : newest_with_pid(here, pid, true);
    found = found ? found : launched_by(listings, pid);
    found = found ? found : newest_with_pid(here, pid, false);
    if (!found)
        return explain_absence(listings, pid, error);
    *record = *found;
    return true;
}

GArray *records_find_tree(pid_t root, GPtrArray *left_out, GError **error)
{
    g_autoptr(GHashTable) listings = listings_new();
    g_autoptr(GArray) records = tree_of(listings, root);
    if (records->len == 0 && !explain_absence(listings, root, error))
        return NULL;
    g_autoptr(GArray) tree = left_out ? process_tree_read(root) : NULL;
    FOR_EACH_ITEM (const struct visible_process, process, tree) {
        g_autoptr(GError) cause = NULL;
        pid_t pid = process->id.pid;
        if (pid != root && !of_running(listings, pid) && !is_launcher(pid) &&
            process_is_alive(&process->id) && !explain_absence(listings, pid, &cause))
            note_add(left_out, "%s", cause->message);
    }
    return g_steal_pointer(&records);
}

static bool is_same_file(const char *path, const struct found_record *record)
{
    g_autofree char *other = record_path(record);
    return lead_to_one_file(path, other);
}

/* One that is not must not hide the others. */
static bool is_readable_record(const struct found_record *record)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered unwanted;
    g_autoptr(GError) error = NULL;
    if (!record_is_given_up(record) &&
        record_read(record, RECORD_WHOLE, &scratch, &unwanted, &error))
        return true;
    if (error)
        say("%s", error->message);
    return false;
}

bool records_find_at(const char *path, GArray *records)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *registry = g_path_get_dirname(path);
    g_autofree char *above = g_build_filename(registry, "..", NULL);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && !registry_parse_name(name, &(struct registry_entry){0}))
        return false;
    /* Most folders are for profiles, and there may be too many of them to hold. */
    g_autoptr(GDir) listing = is_folder ? g_dir_open(path, 0, NULL) : NULL;
    bool has_registry = !is_folder;
    for (const char *entry; listing && !has_registry && (entry = g_dir_read_name(listing));)
        has_registry = g_str_has_prefix(entry, PRIVATE_FOLDER_PREFIX);
    const char *shared_memory = has_registry ? shared_memory_at(is_folder ? path : above) : NULL;
    g_autoptr(GArray) all = shared_memory ? records_in(shared_memory) : NULL;
    guint before = records->len;
    FOR_EACH_ITEM (const struct found_record, record, all)
        if (!record->entry.replaced &&
            (is_folder ? !record->alive && is_readable_record(record) : is_same_file(path, record)))
            g_array_append_val(records, *record);
    return records->len > before;
}
