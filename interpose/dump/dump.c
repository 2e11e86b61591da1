#include "interpose/dump/dump.h"

#include "interpose/dump/holders.h"
#include "interpose/dump/lsan_settings.h"
#include "interpose/dump/names.h"
#include "interpose/dump/output.h"
#include "interpose/heap/ages.h"
#include "interpose/heap/own_record.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/lineage/record_file.h"
#include "interpose/mapped/own_rss.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/console.h"
#include "interpose/platform/descriptors.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "interpose/platform/signal_mask.h"
#include "interpose/scan/residency.h"
#include "stats/blame/suppress.h"
#include "stats/count/epochs.h"
#include "stats/count/requests.h"
#include "stats/hash.h"
#include "stats/read/collect.h"
#include "stats/read/copy.h"
#include "stats/read/perf_map.h"

#include <errno.h>

enum { STACK_BYTES = 256 * KIB, STUCK_SECONDS = 2, BOUND_ODDS_BITS = 4 };

enum patience { WAIT, GIVE_WAY /* to a dump that is under way */ };

struct dump {
    void (*work)(struct dump *dump);
    bool is_stuck;     /* then no lock is waited for */
    const char *label; /* a snapshot's */
    int64_t started_ns;
    void (*lent_work)(void *context, struct scratch *scratch);
    void *context;
    struct scratch scratch;
    struct recovered *result;
    struct scan scan; /* without a caller, there is none */
    struct lsan_settings *lsan;
    bool *has_leaks;
};

WIPED_ON_FORK static struct lock dump_lock;
WIPED_ON_FORK static bool finished; /* the final profile is written */

static struct process *collect(struct dump *dump)
{
    struct record *copy = NULL;
    bool may_lock = !dump->is_stuck;
    if (may_lock)
        threads_read_names();
    image_note_title(own_record);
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
    if (has_unnamed_generated_code(&dump->result->process.sites))
        process_name_generated_code(&dump->result->process,
                                    (struct perf_map_search){.owner = (uid_t)SYS(geteuid)},
                                    &dump->scratch);
    locations_name_transient(&dump->result->process.sites, &dump->scratch);
    return &dump->result->process;
}

static void find_hooks(void *unused)
{
    (void)unused;
    lsan_find_hooks();
}

static void add_suppressions(void *context)
{
    struct dump *dump = context;
    lsan_add_suppressions(dump->lsan, &dump->result->process, &dump->scratch);
    if (dump->scan.kind == SCAN_IN_PASSING)
        lsan_add_commands_suppressions(&dump->result->process, &dump->scratch);
}

/* A scan stops the other threads instead of working apart, and must not be taken for one. */
static struct process *collect_and_scan(struct dump *dump)
{
    bool will_scan = dump->scan.caller && !dump->is_stuck &&
                     (dump->lsan = scratch_take(&dump->scratch, 1, sizeof *dump->lsan));
    if (will_scan) {
        descriptors_apart_if_possible(find_hooks, NULL);
        lsan_settings_read(dump->lsan);
        dump->scan.options = &dump->lsan->options;
    }
    /* A second thread that exits may be stopped just as it tries the lock. */
    if (dump->scan.caller && leaks_begin(&dump->scan, !will_scan))
        dump->is_stuck = record_is_stuck();
    struct process *process = collect(dump);
    if (process && finished)
        residency_measure(dump->result, RESIDENCY_AT_EXIT, &dump->scratch);
    if (dump->scan.caller)
        leaks_finish(&dump->scan, process, &dump->scratch);
    if (process && process->leaks.measured)
        descriptors_apart_if_possible(add_suppressions, dump);
    return process;
}

static void save_snapshot(void *context)
{
    struct dump *dump = context;
    struct process *process = &dump->result->process;
    residency_measure(dump->result, RESIDENCY_IN_SNAPSHOT, &dump->scratch);
    FOR_EACH (epoch, process->epochs) {
        if (epoch->number == process->snapshot) /* so far; later profiles have it all */
            epoch->pause_ns = clock_now_ns() - dump->started_ns;
    }
    output_save_snapshot(process, &dump->scratch);
}

static void take_snapshot(struct dump *dump)
{
    struct record *record = own_record;
    dump->started_ns = clock_now_ns();
    record_lock(record);
    requests_apply(record);
    int64_t number = epoch_close(record, dump->label, dump->started_ns);
    record_unlock(record);

    struct process *process = collect_and_scan(dump);
    if (!process)
        return;
    process->snapshot = number;
    process->label = scratch_text(&dump->scratch, dump->label, NAME_BYTES - 1);
    if (dump->scan.caller)
        descriptors_apart_if_possible(save_snapshot, dump);
    else
        save_snapshot(dump);
    record_lock(record);
    epoch_note_pause(record, number, clock_now_ns() - dump->started_ns);
    record_unlock(record);
}

static void suppress_by_symbols(void *context)
{
    struct dump *dump = context;
    holders_find_by_symbols(&dump->result->process, &dump->scratch);
    suppress_losses(&dump->result->process);
}

static void check_leaks(struct dump *dump)
{
    struct process *process = collect_and_scan(dump);
    if (!process || dump->scan.kind != SCAN_IN_PASSING || process->leaks.lost_blocks == 0)
        return;
    if (process->leaks.suppressions.count > 0)
        descriptors_apart_if_possible(suppress_by_symbols, dump);
    *dump->has_leaks = process->leaks.unsuppressed_blocks > 0;
    dump->is_stuck = false; /* the threads run again */
    if (*dump->has_leaks)
        take_snapshot(dump);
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
    if (shim_settings.leaks)
        dump->scan = (struct scan){.kind = SCAN_AT_EXIT, .caller = &exit_point};
    struct process *process = collect_and_scan(dump);
    bool is_empty = process && saw_nothing(process);
    if (is_empty && lineage.is_root && !image.run_pid)
        image_explain_unmeasured();
    if (is_empty || !process)
        output_leave_run();
    if (is_empty || (process && output_save_final(process, &dump->scratch)))
        record_file_remove(own_record);
    if (own_record->header->identity.forked)
        lineage_remove_note(&own_record->header->identity.id);
}

static void save_replaced(struct dump *dump)
{
    children_leave_notes();
    struct process *process = collect(dump);
    if (process && (saw_nothing(process) || output_save_replaced(process, &dump->scratch)))
        record_file_set_replaced(true);
    if (!record_file_is_within_reach())
        lineage_leave_note(&own_record->header->identity.id, lineage.is_root, lineage.image);
}

static void do_work(void *context)
{
    struct dump *dump = context;
    bool may_lock = !dump->is_stuck;
    if (may_lock)
        own_rss_before_dump();
    dump->work(dump);
    scratch_release(&dump->scratch);
    if (may_lock && !finished)
        own_rss_after_dump();
}

static void work_on_own_stack(void *context)
{
    struct dump *dump = context;
    if (dump->work == check_leaks || (dump->work == finish && shim_settings.leaks))
        do_work(dump);
    else
        descriptors_apart_if_possible(do_work, dump);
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
    if (self.inside)
        return true;
    shim_hold_signals(); /* a snapshot would wait for the lock */
    bool is_free = lock_take_within(&own_record->lock, STUCK_SECONDS);
    if (is_free)
        lock_release(&own_record->lock);
    shim_step_out();
    return !is_free;
}

/* A dump in another thread may be waiting for the lock that is stuck. */
static void run_last(void (*work)(struct dump *dump))
{
    bool is_stuck = record_is_stuck();
    run((struct dump){.work = work, .is_stuck = is_stuck}, is_stuck ? GIVE_WAY : WAIT);
}

void dump_expect_confinement(void)
{
    struct thread *thread = dump_is_possible() ? shim_enter() : NULL;
    if (thread) {
        output_warn_of_confinement();
        shim_leave(thread);
    }
}

void dump_snapshot(const char *label)
{
    run((struct dump){.work = take_snapshot, .label = label ? label : ""}, WAIT);
}

bool dump_check_leaks(enum scan_kind kind, const struct kept_registers *caller)
{
    bool has_leaks = false;
    if (!record_is_stuck())
        run((struct dump){.work = check_leaks,
                          .label = "leak check",
                          .scan = {.kind = kind, .caller = caller},
                          .has_leaks = &has_leaks},
            WAIT);
    return has_leaks;
}

static void do_lent_work(struct dump *dump)
{
    dump->lent_work(dump->context, &dump->scratch);
}

void dump_lend(void (*work)(void *context, struct scratch *scratch), void *context)
{
    run((struct dump){.work = do_lent_work, .lent_work = work, .context = context}, WAIT);
}

void dump_on_signal(void)
{
    run((struct dump){.work = take_snapshot, .label = ""}, GIVE_WAY);
}

static void bound_records(struct dump *dump)
{
    (void)dump;
    output_bound_records();
}

/* One process in sixteen lists the registry, and it may save twice as many records. */
void dump_others_now_and_then(void)
{
    uint64_t chance = hash_fold((uint64_t)own_pid, (uint64_t)clock_start_ns());
    if (!lineage.is_root && hash_bits(chance, BOUND_ODDS_BITS) == 0)
        run((struct dump){.work = bound_records}, GIVE_WAY);
}

void dump_at_exit(int status)
{
    struct identity *identity = &own_record->header->identity;
    identity->exit_status = status & 0xff;
    identity->state = PROCESS_EXITED;
    run_last(finish);
}

void dump_before_exec(const char *path, bool drops_preload)
{
    struct identity *identity = &own_record->header->identity;
    name_copy(identity->replaced_by, sizeof identity->replaced_by, path);
    identity->dropped_preload = drops_preload;
    identity->state = PROCESS_REPLACED;
    run_last(save_replaced);
}

static void take_profile_back(struct dump *dump)
{
    output_take_back(&dump->scratch);
    record_file_set_replaced(false);
    lineage_remove_note(&own_record->header->identity.id);
}

void dump_undo_exec(void)
{
    struct identity *identity = &own_record->header->identity;
    identity->replaced_by[0] = '\0';
    identity->dropped_preload = false;
    identity->state = PROCESS_RUNNING;
    run_last(take_profile_back);
}
