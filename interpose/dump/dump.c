#include "interpose/dump/dump.h"

#include "interpose/heap/ages.h"
#include "interpose/heap/own_record.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/lineage/record_file.h"
#include "interpose/mapped/resident.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "interpose/platform/signal_mask.h"
#include "interpose/scan/leaks.h"
#include "interpose/scan/residency.h"
#include "stats/count/epochs.h"
#include "stats/count/requests.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/read/collect.h"
#include "stats/read/copy.h"
#include "stats/text/save.h"
#include "stats/text/summary.h"

#include <errno.h>
#include <string.h>

enum { STACK_BYTES = 256 * KIB, STUCK_SECONDS = 2 };

enum patience { WAIT, GIVE_WAY /* to a dump that is under way */ };

struct dump {
    void (*work)(struct dump *dump);
    bool is_stuck;     /* then no lock is waited for */
    const char *label; /* a snapshot's */
    struct scratch scratch;
    struct recovered *result;
};

WIPED_ON_FORK static struct lock dump_lock;
WIPED_ON_FORK static bool finished; /* the final profile is written */
static char saved_path[PATH_MAX];
static char replaced_path[PATH_MAX]; /* a snapshot may come before a failed exec takes this back */

enum { CONSOLE_TEXT_BYTES = 32 * KIB };

static void explain_unsaved(struct writer *out, int error)
{
    write_text(out, "heaptally: cannot save the profile in ");
    write_escaped(out, lineage.output_folder);
    write_format(out, ": %s", strerrordesc_np(-error));
    if (!image.run_pid && own_record->backing.is_shared)
        write_format(out, "; 'heaptally report %d' has the figures", own_pid);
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
    AUTO_CLOSED int folder =
        sys_open_at(AT_FDCWD, lineage.output_folder, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return;
    folder_visit(folder, count_final_profile, &count);
    if (count > 1)
        write_format(out,
                     "heaptally: that folder holds %d profiles; report on it to rank them all\n",
                     count);
}

/* Puts the file's path in `saved_path`, or "" and false. Only the process that the user started
 * speaks. */
static bool save_and_announce(const struct process *process, bool with_summary,
                              struct scratch *scratch)
{
    int error = profile_save(lineage.output_folder, process, scratch, saved_path);
    if (error)
        saved_path[0] = '\0';
    with_summary = with_summary && !shim_settings.quiet;
    bool speaks = lineage.is_root && (with_summary || error);
    char *text = speaks ? scratch_take(scratch, CONSOLE_TEXT_BYTES, 1) : NULL;
    if (!text)
        return !error;
    struct writer out = writer_to_text(text, CONSOLE_TEXT_BYTES);
    out.style = console_style();
    if (with_summary) {
        summary_write(&out, process, error ? NULL : saved_path, scratch);
        if (!error && !process->snapshot)
            mention_other_processes(&out);
    }
    if (error)
        explain_unsaved(&out, error);
    console_write(text);
    return !error;
}

static struct process *collect(struct dump *dump)
{
    struct record *copy = NULL;
    bool may_lock = !dump->is_stuck;
    if (may_lock)
        threads_read_names();
    struct memory memory = memory_of_process(0);
    dump->result = scratch_take(&dump->scratch, 1, sizeof *dump->result);
    bool collected =
        dump->result && record_copy(own_record, may_lock, &copy) == RECORD_OK &&
        record_collect(copy, clock_now_ns(), memory, &dump->scratch, dump->result) == RECORD_OK;
    record_destroy(copy);
    if (!collected) {
        console_write(
            "heaptally: no profile: the record is damaged, or there is no memory to read it\n");
        return NULL;
    }
    ages_complete(&dump->result->process);
    if (dump->result->process.state != PROCESS_REPLACED)
        mapped_measure_residency(&dump->result->process, &dump->scratch);
    return &dump->result->process;
}

static void take_snapshot(struct dump *dump)
{
    struct record *record = own_record;
    int64_t started_ns = clock_now_ns();
    record_lock(record);
    requests_apply(record);
    int64_t number = epoch_close(record, dump->label, started_ns);
    record_unlock(record);

    struct process *process = collect(dump);
    if (!process)
        return;
    residency_measure(dump->result, RESIDENCY_IN_SNAPSHOT, &dump->scratch);
    process->snapshot = number;
    process->label = scratch_text(&dump->scratch, dump->label, NAME_BYTES - 1);
    FOR_EACH (epoch, process->epochs) {
        if (epoch->number == number)
            epoch->pause_ns = clock_now_ns() - started_ns; /* so far; later profiles have it all */
    }
    if (save_and_announce(process, true, &dump->scratch))
        snapshots_prune(lineage.output_folder, process, shim_settings.keep_snapshots);
    record_lock(record);
    epoch_note_pause(record, number, clock_now_ns() - started_ns);
    record_unlock(record);
}

static bool saw_nothing(const struct process *process)
{
    return image.has_own_malloc && process->totals.allocations == 0 &&
           process->totals.inherited_blocks == 0;
}

static void finish(struct dump *dump)
{
    finished = true;
    children_leave_notes();
    /* A second thread that exits may be stopped just as it tries the lock. */
    if (leaks_begin(dump->is_stuck))
        dump->is_stuck = record_is_stuck();
    struct process *process = collect(dump);
    if (process)
        residency_measure(dump->result, RESIDENCY_AT_EXIT, &dump->scratch);
    leaks_finish(process, &dump->scratch);
    if (process && saw_nothing(process)) {
        if (lineage.is_root && !image.run_pid)
            image_explain_unmeasured();
        record_file_remove(own_record);
    } else if (process && save_and_announce(process, !image.run_pid, &dump->scratch)) {
        record_file_remove(own_record);
    }
}

static void save_replaced(struct dump *dump)
{
    saved_path[0] = '\0';
    children_leave_notes();
    struct process *process = collect(dump);
    if (process && (saw_nothing(process) || save_and_announce(process, false, &dump->scratch)))
        record_file_set_replaced(true);
    memcpy(replaced_path, saved_path, sizeof replaced_path);
    if (!record_file_is_within_reach())
        lineage_leave_note(&own_record->header->identity.id, lineage.is_root, lineage.image);
}

static void work_on_own_stack(void *context)
{
    struct dump *dump = context;
    dump->work(dump);
    scratch_release(&dump->scratch);
}

bool dump_is_possible(void)
{
    return sandbox_allows_files() && !is_vfork_child();
}

static void run(struct dump dump, enum patience patience)
{
    static _Alignas(16) char stack[STACK_BYTES];
    if (!sandbox_allows_files())
        return;
    int program_errno = errno;
    struct saved_signals signals = signals_block();
    if (patience == WAIT)
        lock_take_stoppably(&dump_lock);
    if (patience == WAIT || lock_try(&dump_lock)) {
        if (!finished)
            cpu_call_on_stack(work_on_own_stack, &dump, stack + sizeof stack);
        lock_release(&dump_lock);
    }
    signals_restore(signals);
    errno = program_errno;
}

bool record_is_stuck(void)
{
    if (self.inside || !lock_take_within(&own_record->lock, STUCK_SECONDS))
        return true;
    lock_release(&own_record->lock);
    return false;
}

/* A dump in another thread may be waiting for the lock that is stuck. */
static void run_last(void (*work)(struct dump *dump))
{
    bool is_stuck = record_is_stuck();
    run((struct dump){.work = work, .is_stuck = is_stuck}, is_stuck ? GIVE_WAY : WAIT);
}

void dump_snapshot(const char *label)
{
    run((struct dump){.work = take_snapshot, .label = label ? label : ""}, WAIT);
}

void dump_on_signal(void)
{
    run((struct dump){.work = take_snapshot, .label = ""}, GIVE_WAY);
}

void dump_at_exit(int status)
{
    struct identity *identity = &own_record->header->identity;
    identity->exit_status = status & 0xff;
    identity->state = PROCESS_EXITED;
    run_last(finish);
}

void dump_before_exec(const char *path)
{
    struct identity *identity = &own_record->header->identity;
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
    lineage_remove_note(&own_record->header->identity.id);
}

void dump_undo_exec(void)
{
    struct identity *identity = &own_record->header->identity;
    identity->replaced_by[0] = '\0';
    identity->state = PROCESS_RUNNING;
    run_last(take_profile_back);
}
