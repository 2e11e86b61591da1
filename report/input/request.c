#include "report/input/request.h"

#include "report/input/find.h"
#include "report/input/outside.h"
#include "report/output.h"
#include "stats/host/sys.h"
#include "stats/output/spare.h"

#include <signal.h>

enum { MOST_NOTES = 3 };

static int refuse_pid(const char *text)
{
    return complain(EXIT_USAGE, "'%s' is not a pid; 'heaptally top' lists the processes", text);
}

int request_find_target(const char *pid_text, struct found_record *record)
{
    pid_t pid;
    g_autoptr(GError) error = NULL;
    if (!pid_parse(pid_text, &pid))
        return refuse_pid(pid_text);
    if (!record_find(pid, record, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    if (!record->alive)
        return complain(EXIT_FAILURE,
                        "process %d has ended; 'heaptally report %d' recovers its figures", pid,
                        pid);
    return EXIT_SUCCESS;
}

int request_find_tree(const char *pid_text, pid_t *root, GArray **tree)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (!pid_parse(pid_text, root))
        return refuse_pid(pid_text);
    *tree = records_find_tree(*root, left_out, &error);
    if (!*tree)
        return complain(EXIT_FAILURE, "%s", error->message);
    for (guint i = 0; i < MIN(left_out->len, MOST_NOTES); i++)
        say("%s", (const char *)left_out->pdata[i]);
    if (left_out->len > MOST_NOTES)
        say("%u more are left out", left_out->len - MOST_NOTES);
    return EXIT_SUCCESS;
}

static bool is_sound(const struct found_record *record, GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered unwanted;
    return record_read(record, RECORD_WITHOUT_SITES, &scratch, &unwanted, error);
}

static bool request_send(const struct found_record *record, enum request_kind kind,
                         const char *name, bool is_for_tree, GError **error)
{
    pid_t pid = record_pid(record);
    if (!record_is_alive(record))
        return fail(error, "process %d has ended", pid);
    AUTO_CLOSED int fd = is_sound(record, error) ? record_open(record, O_RDWR, error) : -1;
    if (fd < 0)
        return false;
    enum record_status status = record_request(fd, kind, name, is_for_tree);
    return status == RECORD_OK ||
           fail(error, "the record of %d %s", pid, record_status_text(status));
}

bool request_phase(const struct found_record *record, const char *name, bool is_for_tree,
                   GError **error)
{
    return request_send(record, REQUEST_PHASE, name, is_for_tree, error);
}

/* The last epoch is the open one. Someone else may have closed another since ours. */
static const struct epoch_row *closed_epoch(const struct process *process, const char *label)
{
    if (process->epochs.count < 2)
        return NULL;
    const struct epoch_row *newest = &process->epochs.rows[process->epochs.count - 2];
    const struct epoch_row *before = newest > process->epochs.rows ? newest - 1 : newest;
    bool overtaken = strcmp(newest->label, label) != 0 && strcmp(before->label, label) == 0;
    return overtaken ? before : newest;
}

/* `run` has the spare place for when the folder fails, or is NULL. A series tells of that once. */
static bool save_numbered(const char *folder, const struct run *run, int64_t keep,
                          const struct process *process, struct scratch *scratch,
                          char path[PATH_MAX], GError **error)
{
    static int told;
    int result = profile_save(folder, process, scratch, path);
    if (result == 0)
        snapshots_prune(folder, process, keep);
    else if (!run || !spare_save(run, process, keep, scratch, path))
        return fail(error, "cannot save the snapshot in %s: %s", folder, g_strerror(-result));
    else if (result != told)
        say("cannot save the snapshot in %s: %s; it is in %s", folder, g_strerror(-result), path);
    told = result;
    return true;
}

bool snapshot_take(const struct found_record *record, const char *label, struct scratch *scratch,
                   struct recovered *found, GError **error)
{
    label = label ? label : "";
    if (!request_send(record, REQUEST_SNAPSHOT, label, false, error) ||
        !record_read(record, RECORD_WHOLE, scratch, found, error))
        return false;
    const struct epoch_row *epoch = closed_epoch(&found->process, label);
    if (!epoch || epoch->number < 1)
        return fail(error, "process %d called exec during the snapshot, or damaged its record",
                    record_pid(record));
    outside_split(record->visible.pid, found, scratch);
    found->process.snapshot = epoch->number;
    found->process.label = epoch->label;
    return true;
}

bool snapshot_save(const struct found_record *record, const struct snapshot_plan *plan,
                   const char *fallback, struct recovered *found, struct scratch *scratch,
                   char path[PATH_MAX], GError **error)
{
    plan->name_sites(&found->process, record->visible.pid, scratch);
    const char *folder = plan->folder ? plan->folder : record_own_folder(record, found);
    int64_t keep = plan->keep ? plan->keep : found->keep_snapshots;
    /* Ctrl-C is how a series ends, and must not leave a temporary file. */
    sigset_t mask = interruptions_hold();
    bool saved = save_numbered(folder ? folder : fallback, plan->folder ? NULL : found->run, keep,
                               &found->process, scratch, path, error);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return saved;
}

bool request_snapshot(const struct found_record *record, const struct snapshot_plan *plan,
                      struct scratch *scratch, struct snapshot *snapshot, GError **error)
{
    struct recovered found;
    if (!snapshot_take(record, plan->label, scratch, &found, error))
        return false;
    if (plan->file) {
        plan->name_sites(&found.process, record->visible.pid, scratch);
        g_strlcpy(snapshot->path, plan->file, sizeof snapshot->path);
    }
    bool saved = plan->file
                     ? profile_write_file(plan->file, &found.process, error)
                     : snapshot_save(record, plan, ".", &found, scratch, snapshot->path, error);
    snapshot->process = found.process;
    return saved;
}
