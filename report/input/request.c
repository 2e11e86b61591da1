#include "report/input/request.h"

#include "report/input/find.h"
#include "report/input/outside.h"
#include "report/output.h"
#include "stats/host/sys.h"
#include "stats/output/spare.h"

#include <signal.h>

int request_find_target(const char *pid_text, struct found_record *record)
{
    pid_t pid;
    g_autoptr(GError) error = NULL;
    if (!pid_parse(pid_text, &pid))
        return complain(EXIT_USAGE, "'%s' is not a pid; 'heaptally top' lists the processes",
                        pid_text);
    if (!record_find(pid, record, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    if (!record->alive)
        return complain(EXIT_FAILURE,
                        "process %d has ended; 'heaptally report %d' recovers its figures", pid,
                        pid);
    return EXIT_SUCCESS;
}

static bool is_sound(const struct found_record *record, GError **error)
{
    AUTO_RELEASED struct scratch scratch = {0};
    struct recovered unwanted;
    return record_read(record, RECORD_WITHOUT_SITES, &scratch, &unwanted, error);
}

bool request_send(const struct found_record *record, enum request_kind kind, const char *name,
                  GError **error)
{
    pid_t pid = record_pid(record);
    if (!record_is_alive(record))
        return fail(error, "process %d has ended", pid);
    AUTO_CLOSED int fd = is_sound(record, error) ? record_open(record, O_RDWR, error) : -1;
    if (fd < 0)
        return false;
    enum record_status status = record_request(fd, kind, name);
    return status == RECORD_OK ||
           fail(error, "the record of %d %s", pid, record_status_text(status));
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
                          struct snapshot *snapshot, struct scratch *scratch, GError **error)
{
    static int told;
    int result = profile_save(folder, &snapshot->process, scratch, snapshot->path);
    if (result == 0)
        snapshots_prune(folder, &snapshot->process, keep);
    else if (!run || !spare_save(run, &snapshot->process, keep, scratch, snapshot->path))
        return fail(error, "cannot save the snapshot in %s: %s", folder, g_strerror(-result));
    else if (result != told)
        say("cannot save the snapshot in %s: %s; it is in %s", folder, g_strerror(-result),
            snapshot->path);
    told = result;
    return true;
}

/* Ctrl-C is how a series ends, and must not leave a temporary file. Returns the old mask. */
static sigset_t hold_interruptions(void)
{
    sigset_t held;
    sigset_t old;
    sigemptyset(&held);
    for (const int *number = interruptions; *number; number++)
        sigaddset(&held, *number);
    sigprocmask(SIG_BLOCK, &held, &old);
    return old;
}

bool request_snapshot(const struct found_record *record, const struct snapshot_plan *plan,
                      struct scratch *scratch, struct snapshot *snapshot, GError **error)
{
    const char *label = plan->label ? plan->label : "";
    struct recovered found;
    if (!request_send(record, REQUEST_SNAPSHOT, label, error) ||
        !record_read(record, RECORD_WHOLE, scratch, &found, error))
        return false;
    const struct epoch_row *epoch = closed_epoch(&found.process, label);
    if (!epoch || epoch->number < 1)
        return fail(error, "process %d called exec during the snapshot, or damaged its record",
                    record_pid(record));
    outside_split(record->visible.pid, &found, scratch);
    snapshot->process = found.process;
    snapshot->process.snapshot = epoch->number;
    snapshot->process.label = epoch->label;
    plan->name_sites(&snapshot->process, record->visible.pid, scratch);
    if (plan->file) {
        g_strlcpy(snapshot->path, plan->file, sizeof snapshot->path);
        return profile_write_file(plan->file, &snapshot->process, error);
    }

    const char *folder = plan->folder ? plan->folder : record_own_folder(record, &found);
    int64_t keep = plan->keep ? plan->keep : found.keep_snapshots;
    sigset_t mask = hold_interruptions();
    bool saved = save_numbered(folder ? folder : ".", plan->folder ? NULL : found.run, keep,
                               snapshot, scratch, error);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return saved;
}
