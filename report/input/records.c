#include "report/input/records.h"

#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/sort.h"
#include "stats/text/save.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct listing {
    uid_t user;
    GArray *records;
};

static void add_record(void *context, const struct registry_entry *entry)
{
    struct listing *listing = context;
    struct found_record record = {listing->user, *entry, process_is_alive(&entry->id)};
    g_array_append_val(listing->records, record);
}

static void add_records_of(void *records, uid_t user)
{
    AUTO_CLOSED int folder = registry_open(user, false);
    if (folder >= 0)
        registry_visit(folder, add_record, &(struct listing){user, records});
}

GArray *records_list(void)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(struct found_record));
    registry_visit_users(add_records_of, records);
    return records;
}

static int by_pid(const void *a, const void *b)
{
    return descending(((const struct found_record *)b)->entry.id.pid,
                      ((const struct found_record *)a)->entry.id.pid);
}

/* A record that exec left behind has been saved already, and a pid from another namespace would
 * name some other process here. */
GArray *records_by_pid(void)
{
    uint32_t own_namespace = procfs_pid_namespace();
    GArray *records = records_list();
    for (guint i = records->len; i-- > 0;) {
        const struct registry_entry *entry = &g_array_index(records, struct found_record, i).entry;
        if (entry->replaced || entry->id.pid_namespace != own_namespace)
            g_array_remove_index_fast(records, i);
    }
    g_array_sort(records, by_pid);
    return records;
}

bool pid_parse(const char *text, pid_t *pid)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL);
    *pid = (pid_t)number;
    return valid;
}

static const struct found_record *newest_with_pid(const GArray *records, pid_t pid)
{
    const struct found_record *newest = NULL;
    FOR_EACH_ITEM (const struct found_record, record, records) {
        const struct process_id *id = &record->entry.id;
        if (id->pid == pid && (!newest || id->start_ticks > newest->entry.id.start_ticks))
            newest = record;
    }
    return newest;
}

/* After `heaptally run ... &` the launcher's pid is the one that a shell knows. */
static const struct found_record *launched_by(const GArray *records, pid_t pid)
{
    char name[NAME_MAX];
    if (procfs_read(pid, "comm", name, sizeof name) < 0 || strcmp(name, "heaptally\n") != 0)
        return NULL;
    FOR_EACH_ITEM (const struct found_record, record, records) {
        struct process_id child;
        pid_t parent;
        if (record->alive && process_identify(record->entry.id.pid, &child, &parent) == 0 &&
            parent == pid)
            return record;
    }
    return NULL;
}

static bool explain_absence(pid_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    struct stat process;
    if (stat(path, &process) != 0)
        return fail(error,
                    "there is no process %d, and none left a record; one that exits normally "
                    "leaves a profile instead, and so do those of a run in which many were killed",
                    pid);
    if (geteuid() != 0 && process.st_uid != geteuid())
        return fail(error, "process %d belongs to another user (uid %u)", pid, process.st_uid);
    return fail(
        error,
        "process %d has no record: it was not started under heaptally, had no shared memory, "
        "or was forked and has not yet used its heap",
        pid);
}

bool record_find(pid_t pid, struct found_record *record, GError **error)
{
    g_autoptr(GArray) records = records_by_pid();
    const struct found_record *found = newest_with_pid(records, pid);
    if (!found)
        found = launched_by(records, pid);
    if (!found)
        return explain_absence(pid, error);
    *record = *found;
    return true;
}

int record_open(const struct found_record *record, int flags, GError **error)
{
    AUTO_CLOSED int folder = registry_open(record->user, false);
    int fd = folder < 0 ? folder : registry_open_record(folder, &record->entry, flags);
    if (fd == -ENOENT)
        fail(error, "process %d has ended, and its record is gone", record->entry.id.pid);
    else if (fd < 0)
        fail(error, "cannot open the record of %d: %s", record->entry.id.pid, g_strerror(-fd));
    return MAX(fd, -1);
}

bool record_read(const struct found_record *record, enum record_part part, struct scratch *scratch,
                 struct recovered *result, GError **error)
{
    AUTO_CLOSED int fd = record_open(record, O_RDONLY, error);
    if (fd < 0)
        return false;
    enum record_status status =
        record_recover(fd, process_is_alive(&record->entry.id), part, scratch, result);
    return status == RECORD_OK ||
           fail(error, "the record of %d %s", record->entry.id.pid, record_status_text(status));
}

bool record_is_of_run(const struct found_record *record, const struct run *run)
{
    struct lineage lineage;
    AUTO_CLOSED int folder = registry_open(record->user, false);
    return record_read_lineage(folder, &record->entry, &lineage) && run_equals(&lineage.run, run);
}

void record_remove(const struct found_record *record)
{
    AUTO_CLOSED int folder = registry_open(record->user, false);
    if (folder >= 0)
        registry_remove(folder, &record->entry);
}

bool record_retire(const struct found_record *record, const struct process *process,
                   const char *folder, char path[PATH_MAX], GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    int result = profile_save(folder, process, &scratch, path);
    if (result < 0)
        return fail(error, "cannot save the profile of %ld in %s: %s; its record is kept",
                    process->pid, folder, g_strerror(-result));
    record_remove(record);
    return true;
}

const char *record_own_folder(const struct found_record *record, const struct recovered *found)
{
    bool trusted = record->user == geteuid() && g_path_is_absolute(found->output_folder);
    return trusted ? found->output_folder : NULL;
}

char *default_output_folder(const char *program, int64_t pid)
{
    char name[NAME_MAX];
    struct writer out = writer_to_text(name, sizeof name);
    write_folder_name(&out, program, pid);
    return g_strdup(name);
}
