#include "report/input/records.h"

#include "report/input/process_table.h"
#include "report/input/shared_memory.h"
#include "stats/hash.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/host/time_shift.h"
#include "stats/read/copy.h"
#include "stats/sort.h"
#include "stats/text/save.h"
#include "stats/text/units.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_registry(const struct found_record *record)
{
    char path[REGISTRY_NAME_BYTES];
    private_folder_name(path, record->shared_memory, record->named_user);
    return private_folder_open(path, record->user, false);
}

uint64_t record_key(const struct found_record *record)
{
    const struct process_id *id = &record->entry.id;
    return hash_fold(hash_fold(hash_fold(0, id->pid_namespace), (uint64_t)id->pid),
                     (uint64_t)id->start_ticks);
}

bool record_is_alive(const struct found_record *record)
{
    AUTO_CLOSED int registry = open_registry(record);
    return record_may_be_in_use(registry, &record->entry,
                                record->visible.pid ? &record->visible : &record->entry.id);
}

bool record_is_at_hand(const struct found_record *record)
{
    struct record_header header;
    AUTO_CLOSED int fd = record_is_alive(record) ? record_open(record, O_RDONLY, NULL) : -1;
    enum record_status status = fd < 0 ? RECORD_FOREIGN : record_read_header(fd, &header);
    return status == RECORD_OK ? header.identity.state == PROCESS_RUNNING
                               : status != RECORD_FOREIGN;
}

bool record_is_local(const struct found_record *record)
{
    uint32_t namespace = record->entry.id.pid_namespace;
    return !namespace || namespace == procfs_pid_namespace();
}

char *record_path(const struct found_record *record)
{
    char folder[REGISTRY_NAME_BYTES];
    char name[REGISTRY_NAME_BYTES];
    private_folder_name(folder, record->shared_memory, record->named_user);
    registry_name(&record->entry, name);
    return g_build_filename(folder, name, NULL);
}

struct listing {
    struct found_record place; /* the members that say where */
    int registry;
    GArray *records;
    GHashTable *shared_files; /* the inodes of those with guests, once seen */
    GArray *processes;        /* read when first needed */
};

static struct process_id find_visible(struct listing *listing, const struct process_id *own)
{
    if (!listing->processes)
        listing->processes = process_table_read();
    FOR_EACH_ITEM (const struct visible_process, process, listing->processes)
        if (process_calls_itself(&process->id, own))
            return process->id;
    return (struct process_id){0};
}

static void add_record(void *context, const struct registry_entry *entry)
{
    struct listing *listing = context;
    struct found_record record = listing->place;
    enum presence presence = process_presence(&entry->id);
    record.entry = *entry;
    record.alive = presence == PRESENT ||
                   (presence != GONE && record_may_be_in_use(listing->registry, entry, &entry->id));
    if (record.alive)
        record.visible = presence == PRESENT ? entry->id : find_visible(listing, &entry->id);
    g_array_append_val(listing->records, record);
}

/* A file that has lost its first name is reached through a guest's. */
static void name_guests(void *context, const struct registry_entry *entry)
{
    struct listing *listing = context;
    char name[REGISTRY_NAME_BYTES];
    struct stat file;
    registry_name(entry, name);
    if (entry->header_offset &&
        (fstatat(listing->registry, name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
         !g_hash_table_add(listing->shared_files, GSIZE_TO_POINTER(file.st_ino))))
        return;
    guests_give_names(listing->registry, entry);
}

static void add_records_of(struct listing *listing, const char *name)
{
    struct found_record *place = &listing->place;
    g_autofree char *path = g_build_filename(place->shared_memory, name, NULL);
    guint64 named_user;
    struct stat folder;
    if (!g_str_has_prefix(name, PRIVATE_FOLDER_PREFIX))
        return;
    const char *digits = name + strlen(PRIVATE_FOLDER_PREFIX);
    if ((digits[0] == '0' && digits[1]) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, UINT32_MAX, &named_user, NULL) ||
        lstat(path, &folder) != 0 || (geteuid() != 0 && folder.st_uid != geteuid()))
        return;
    place->user = folder.st_uid;
    place->named_user = (uid_t)named_user;
    AUTO_CLOSED int registry = open_registry(place);
    listing->registry = registry;
    if (registry < 0)
        return;
    registry_visit(registry, name_guests, listing);
    registry_visit(registry, add_record, listing);
}

GArray *records_in(const char *shared_memory)
{
    g_autoptr(GHashTable) shared_files = g_hash_table_new(NULL, NULL);
    struct listing listing = {.place.shared_memory = shared_memory,
                              .shared_files = shared_files,
                              .records = g_array_new(FALSE, FALSE, sizeof(struct found_record))};
    g_autoptr(GDir) folder = g_dir_open(shared_memory, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        add_records_of(&listing, name);
    g_clear_pointer(&listing.processes, g_array_unref);
    return listing.records;
}

static int by_pid(const void *a, const void *b)
{
    return descending(record_pid(b), record_pid(a));
}

/* A record that exec left behind has been saved already. */
GArray *records_by_pid(void)
{
    GArray *records = records_list();
    for (guint i = records->len; i-- > 0;)
        if (g_array_index(records, struct found_record, i).entry.replaced)
            g_array_remove_index_fast(records, i);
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

int record_open(const struct found_record *record, int flags, GError **error)
{
    AUTO_CLOSED int folder = open_registry(record);
    int fd = folder < 0 ? folder : registry_open_record(folder, &record->entry, flags);
    if (fd == -ENOENT)
        fail(error, "process %d has ended, and its record is gone", record_pid(record));
    else if (fd < 0)
        fail(error, "cannot open the record of %d: %s", record_pid(record), g_strerror(-fd));
    return MAX(fd, -1);
}

struct observed record_observe(const struct found_record *record, int64_t now_ns)
{
    struct observed observed = {
        .alive = true, .visible_pid = record->visible.pid, .time_ns = now_ns};
    if (record->visible.pid) {
        observed.memory = memory_of_process(record->visible.pid);
        procfs_read(record->visible.pid, "cmdline", observed.title, sizeof observed.title);
    }
    return observed;
}

/* As a warning, this goes wherever the figures do. */
static void warn_of_attachment(struct process *process, struct scratch *scratch)
{
    const struct attachment *attachment = &process->attachment;
    g_autofree char *text = g_strdup_printf(
        "counted from the attach only: by then it had run for %s, and had %s resident, %s of it "
        "heap or other private memory",
        as_duration(attachment->age_ns).text, as_bytes(attachment->rss_bytes).text,
        as_bytes(attachment->anonymous_bytes).text);
    process_add_attach_warning(process, text, scratch);
}

bool record_read_as(const struct found_record *record, const struct observed *observed,
                    enum record_part part, struct scratch *scratch, struct recovered *result,
                    GError **error)
{
    AUTO_CLOSED int fd = record_open(record, O_RDONLY, error);
    if (fd < 0)
        return false;
    enum record_status status = record_recover(fd, observed, part, scratch, result);
    if (status == RECORD_OK && result->process.attachment.measured)
        warn_of_attachment(&result->process, scratch);
    return status == RECORD_OK ||
           fail(error, "the record of %d %s", record_pid(record), record_status_text(status));
}

bool record_read(const struct found_record *record, enum record_part part, struct scratch *scratch,
                 struct recovered *result, GError **error)
{
    struct observed observed = {0};
    if (record_is_alive(record))
        observed = record_observe(record, host_monotonic_ns());
    return record_read_as(record, &observed, part, scratch, result, error);
}

bool record_is_given_up(const struct found_record *record)
{
    struct record_header header;
    AUTO_CLOSED int fd = record_open(record, O_RDONLY, NULL);
    return fd < 0 || record_read_header(fd, &header) == RECORD_FOREIGN;
}

bool record_is_of_run(const struct found_record *record, const struct run *run)
{
    struct lineage lineage;
    AUTO_CLOSED int folder = open_registry(record);
    return record_read_lineage(folder, &record->entry, &lineage) && run_equals(&lineage.run, run);
}

void record_remove(const struct found_record *record)
{
    AUTO_CLOSED int folder = open_registry(record);
    if (folder < 0)
        return;
    if (!record->entry.header_offset)
        guests_give_names(folder, &record->entry);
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
    bool is_near = record_is_local(record) && shared_memory_is_own(record->shared_memory);
    if (trusted && record->visible.pid)
        is_near = process_shares_folder(record->visible.pid, found->output_folder, is_near);
    return trusted && is_near ? found->output_folder : NULL;
}

char *default_output_folder(const char *program, int64_t pid)
{
    char name[NAME_MAX];
    struct writer out = writer_to_text(name, sizeof name);
    write_folder_name(&out, program, pid);
    return g_strdup(name);
}
