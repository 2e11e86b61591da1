#include "interpose/process/dump.h"

#include "interpose/leaks/leaks.h"
#include "interpose/process/console.h"
#include "interpose/process/hush.h"
#include "interpose/process/image.h"
#include "interpose/process/lineage.h"
#include "interpose/process/record_file.h"
#include "interpose/process/side_stack.h"
#include "interpose/process/spawn.h"
#include "interpose/process/threads.h"
#include "interpose/residency/residency.h"
#include "interpose/sampling.h"
#include "stats/count/epochs.h"
#include "stats/host/folder.h"
#include "stats/host/procfs.h"
#include "stats/read/collect.h"
#include "stats/read/copy.h"
#include "stats/record/names.h"
#include "stats/record/requests.h"
#include "stats/text/save.h"
#include "stats/text/summary.h"

#include <errno.h>
#include <string.h>

enum { CONSOLE_TEXT_BYTES = 32 * KIB, STUCK_SECONDS = 2 };

struct dump {
    void (*work)(struct dump *dump);
    bool is_stuck;     /* then no lock is waited for */
    const char *label; /* a snapshot's */
    struct scratch scratch;
    struct recovered *result;
};

static char saved_path[PATH_MAX];
static char replaced_path[PATH_MAX]; /* a snapshot may come before a failed exec takes this back */

static struct process *collect(struct dump *dump)
{
    struct record *copy = NULL;
    struct memory memory = {0};
    bool may_lock = !dump->is_stuck;
    if (may_lock)
        threads_read_names();
    procfs_read_memory(0, &memory);
    dump->result = scratch_take(&dump->scratch, 1, sizeof *dump->result);
    bool collected =
        dump->result && record_copy(this_process.record, may_lock, &copy) == RECORD_OK &&
        record_collect(copy, shim_now_ns(), memory, &dump->scratch, dump->result) == RECORD_OK;
    record_destroy(copy);
    if (!collected) {
        console_write(
            "heaptally: no profile: the record is damaged, or there is no memory to read it\n");
        return NULL;
    }
    sampling_complete(&dump->result->process);
    return &dump->result->process;
}

static void explain_unsaved(struct writer *out, int error)
{
    write_text(out, "heaptally: cannot save the profile in ");
    write_escaped(out, lineage.output_folder);
    write_format(out, ": %s", strerrordesc_np(-error));
    if (!image.run_pid && this_process.record->backing.is_shared)
        write_format(out, "; 'heaptally report %d' has the figures", this_process.pid);
    write_text(out, "\n");
}

static void count_final_profile(void *count, const char *name)
{
    *(int *)count += name[0] != '.' && strstr(name, ".json") && !strstr(name, ".snapshot-");
}

/* Descendants say nothing themselves, and in a build they are what matters. */
static void mention_other_processes(struct writer *out)
{
    int count = 0;
    int folder = sys_open_at(AT_FDCWD, lineage.output_folder, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return;
    folder_visit(folder, count_final_profile, &count);
    SYS(close, folder);
    if (count > 1)
        write_format(out,
                     "heaptally: that folder holds %d profiles; report on it to rank them all\n",
                     count);
}

/* Returns whether the profile is saved. Only the process that the user started speaks. */
static bool save_and_show(struct dump *dump, const struct process *process, bool with_summary)
{
    int error = profile_save(lineage.output_folder, process, &dump->scratch, saved_path);
    if (error)
        saved_path[0] = '\0';
    with_summary = with_summary && !shim.settings.quiet;
    bool speaks = lineage.is_root && (with_summary || error);
    char *text = speaks ? scratch_take(&dump->scratch, CONSOLE_TEXT_BYTES, 1) : NULL;
    if (!text)
        return !error;
    struct writer out = writer_to_text(text, CONSOLE_TEXT_BYTES);
    out.style = console_style();
    if (with_summary) {
        summary_write(&out, process, error ? NULL : saved_path, &dump->scratch);
        if (!error && !process->snapshot)
            mention_other_processes(&out);
    }
    if (error)
        explain_unsaved(&out, error);
    console_write(text);
    return !error;
}

static void take_snapshot(struct dump *dump)
{
    struct record *record = this_process.record;
    int64_t started_ns = shim_now_ns();
    record_lock(record);
    requests_apply(record);
    int64_t number = epoch_close(record, dump->label, started_ns);
    record_unlock(record);

    struct process *process = collect(dump);
    if (!process)
        return;
    residency_measure(process, RESIDENCY_IN_SNAPSHOT, &dump->scratch);
    process->snapshot = number;
    process->label = scratch_text(&dump->scratch, dump->label, NAME_BYTES - 1);
    FOR_EACH (epoch, process->epochs) {
        if (epoch->number == number)
            epoch->pause_ns = shim_now_ns() - started_ns; /* so far; later profiles have it all */
    }
    if (save_and_show(dump, process, true))
        snapshots_prune(lineage.output_folder, process, shim.settings.keep_snapshots);
    record_lock(record);
    epoch_note_pause(record, number, shim_now_ns() - started_ns);
    record_unlock(record);
}

static bool saw_nothing(const struct process *process)
{
    return image.has_own_malloc && process->totals.allocations == 0 &&
           process->totals.inherited_blocks == 0;
}

static void finish(struct dump *dump)
{
    this_process.finished = true;
    spawn_leave_notes();
    /* A second thread that exits may be stopped just as it tries the lock. */
    if (leaks_begin(dump->is_stuck))
        dump->is_stuck = record_is_stuck();
    struct process *process = collect(dump);
    if (process)
        residency_measure(process, RESIDENCY_AT_EXIT, &dump->scratch);
    leaks_finish(process, &dump->scratch);
    if (process && saw_nothing(process)) {
        if (lineage.is_root && !image.run_pid)
            console_explain_unmeasured();
        record_file_remove(this_process.record);
    } else if (process && save_and_show(dump, process, !image.run_pid)) {
        record_file_remove(this_process.record);
    }
}

static void save_replaced(struct dump *dump)
{
    saved_path[0] = '\0';
    spawn_leave_notes();
    struct process *process = collect(dump);
    if (process && (saw_nothing(process) || save_and_show(dump, process, false)))
        record_file_set_replaced(true);
    memcpy(replaced_path, saved_path, sizeof replaced_path);
    if (!record_file_is_within_reach())
        lineage_leave_note(&this_process.record->header->identity.id, lineage.is_root,
                           lineage.image);
}

static void work_on_side_stack(void *context)
{
    struct dump *dump = context;
    dump->work(dump);
    scratch_release(&dump->scratch);
}

/* Under a system call filter, opening a file could kill the program. The record stays instead. */
static void run(struct dump dump, enum dump_patience patience)
{
    if (shim.sandboxed)
        return;
    int program_errno = errno;
    struct hush hush = hush_begin();
    if (patience == DUMP_WAIT)
        hush_take_lock(&this_process.dump_lock);
    if (patience == DUMP_WAIT || lock_try(&this_process.dump_lock)) {
        if (!this_process.finished)
            side_stack_run(work_on_side_stack, &dump);
        lock_release(&this_process.dump_lock);
    }
    hush_end(hush);
    errno = program_errno;
}

bool record_is_stuck(void)
{
    if (self.inside || !lock_take_within(&this_process.record->lock, STUCK_SECONDS))
        return true;
    lock_release(&this_process.record->lock);
    return false;
}

/* A dump in another thread may be waiting for the lock that is stuck. */
static void run_last(void (*work)(struct dump *dump))
{
    bool is_stuck = record_is_stuck();
    run((struct dump){.work = work, .is_stuck = is_stuck}, is_stuck ? DUMP_OR_MERGE : DUMP_WAIT);
}

void dump_snapshot(const char *label, enum dump_patience patience)
{
    run((struct dump){.work = take_snapshot, .label = label ? label : ""}, patience);
}

void dump_at_exit(int status)
{
    struct identity *identity = &this_process.record->header->identity;
    identity->exit_status = status & 0xff;
    identity->state = PROCESS_EXITED;
    run_last(finish);
}

void dump_before_exec(const char *path)
{
    struct identity *identity = &this_process.record->header->identity;
    name_copy(identity->replaced_by, sizeof identity->replaced_by, path);
    identity->state = PROCESS_REPLACED;
    run_last(save_replaced);
}

static void take_profile_back(struct dump *dump)
{
    (void)dump;
    if (replaced_path[0])
        SYS(unlinkat, AT_FDCWD, replaced_path, 0);
    record_file_set_replaced(false);
    lineage_remove_note(&this_process.record->header->identity.id);
}

void dump_undo_exec(void)
{
    struct identity *identity = &this_process.record->header->identity;
    identity->replaced_by[0] = '\0';
    identity->state = PROCESS_RUNNING;
    run_last(take_profile_back);
}

void dump_previous_image(int folder, const struct registry_entry *entry)
{
    struct scratch scratch = {0};
    struct recovered previous;
    int fd = registry_open_record(folder, entry, O_RDONLY);
    if (fd < 0)
        return;
    if (record_recover(fd, false, RECORD_WHOLE, &scratch, &previous) == RECORD_OK) {
        struct hush hush = hush_begin();
        previous.process.state = PROCESS_REPLACED;
        profile_save(previous.output_folder, &previous.process, &scratch, saved_path);
        hush_end(hush);
    }
    SYS(close, fd);
    scratch_release(&scratch);
}
