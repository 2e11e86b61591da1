#include "interpose/process/start.h"

#include "interpose/heap/heap.h"
#include "interpose/heap/jemalloc.h"
#include "interpose/process/console.h"
#include "interpose/process/image.h"
#include "interpose/process/lineage.h"
#include "interpose/process/record_file.h"
#include "interpose/sampling.h"
#include "interpose/space/blocks.h"
#include "stats/host/clock.h"
#include "stats/host/procfs.h"
#include "stats/record/names.h"

#include <sys/single_threaded.h>
#include <sys/utsname.h>

/* Generations of a child never equal those of its ancestors. */
enum { GENERATION_BITS_PER_FORK = 44, FORK_DEPTHS = 1 << 13 };

static int64_t start_ns;             /* on CLOCK_MONOTONIC; 0 before the first start */
static struct record *latest_record; /* a forked child finds its parent's here */

/* Through libc, which needs no system call. */
static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

int64_t shim_now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC) - start_ns;
}

static int64_t recent_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC_COARSE) - start_ns;
}

static int64_t rss_bytes(void)
{
    return shared_read(&shim.sandboxed) ? 0 : procfs_rss_bytes();
}

static void count_inherited(void *context, uintptr_t address, struct stamp stamp)
{
    (void)address;
    struct record_start *start = context;
    if (stamp.origin == UNCOUNTED_ORIGIN)
        return;
    struct tally *tally = &start->inherited[size_kind_of(stamp.size)];
    tally->allocations++;
    tally->allocated_bytes += (int64_t)stamp.size;
    start->inherited_usable_bytes += (int64_t)inherited_usable_bytes(stamp.size);
}

/* The parent's record goes on changing, so what the child holds is read from its own stamps. Its
 * origins are numbered on from the parent's, which tells the two apart without a write. */
static void take_over_from_parent(const struct record *parent, struct record_start *start)
{
    shim.fork_depth++;
    shim.first_origin += table_rows(parent, TABLE_ORIGINS);
    blocks_visit_all(count_inherited, start);
    /* Without the fork handlers, jemalloc may be locked by a thread that is gone. */
    if (allocator.is_jemalloc && !this_process.forked_by_libc && !__libc_single_threaded)
        allocator_leave_jemalloc();
    lineage_fork();
}

static void describe(struct identity *identity, bool forked)
{
    struct utsname system = {0};
    if (!shim.sandboxed)
        SYS(uname, &system);
    identity->forked = forked;
    identity->run_pid = image.run_pid;
    identity->run_id = image.run_id;
    identity->rank = image.rank;
    identity->exit_status = STATUS_UNKNOWN;
    identity->keep_snapshots = shim.settings.keep_snapshots;
    identity->stacks_mode = shim.settings.stacks;
    identity->start_monotonic_ns = start_ns;
    identity->start_unix_ns = read_clock_ns(CLOCK_REALTIME);
    name_copy(identity->program, sizeof identity->program, image.program);
    name_copy(identity->host, sizeof identity->host, system.nodename);
    name_copy(identity->allocator, sizeof identity->allocator, allocator.name);
}

static struct record *make_record(const struct record *parent)
{
    struct record_start start = {
        .phase = shim.phase, .text = image.arguments, .text_bytes = image.argument_bytes};
    struct process_id id = {.pid = this_process.pid};
    pid_t ppid = 0;
    if (!shim.sandboxed)
        process_identify(this_process.pid, &id, &ppid);
    if (parent)
        take_over_from_parent(parent, &start);
    else
        lineage_find(&id, ppid);

    struct record *record = record_file_create(&id);
    if (!record)
        return NULL;
    if (!record->backing.is_shared && ppid > 0)
        lineage_ask_parent(ppid);
    record->host = (struct record_host){shim_now_ns, recent_ns, rss_bytes};
    record->exact_peak = shim.settings.peak == PEAK_EXACT;
    record->limit_bytes = shim.settings.limit;
    record->header->generation += shim.fork_depth % FORK_DEPTHS << GENERATION_BITS_PER_FORK;
    record->header->identity.id = id;
    record->header->identity.ppid = ppid;
    record->header->lineage = lineage;
    describe(&record->header->identity, parent != NULL);
    if (record_start(record, &start))
        return record;
    record_file_remove(record);
    record_destroy(record);
    return NULL;
}

struct record *process_start(void)
{
    struct record *parent = latest_record;
    bool parent_was_unmeasured = !parent && start_ns != 0;
    start_ns += shim_now_ns(); /* a child's time starts from zero again */
    if (!this_process.pid)
        this_process.pid = (pid_t)SYS(getpid);
    bool measurable = image_is_measurable() && !parent_was_unmeasured;
    latest_record = measurable ? make_record(parent) : NULL;
    if (!latest_record) {
        if (!parent_was_unmeasured)
            console_explain_unmeasured();
        shim.quick_calls = false;
        shared_write(&this_process.stage, STAGE_UNMEASURED);
        return parent;
    }
    /* The leak scan can only stop a thread between calls if it sees the thread step in and out. */
    shim.quick_calls =
        allocator.is_jemalloc && shim.settings.peak != PEAK_EXACT && !shim.settings.leaks;
    shared_write(&this_process.record, latest_record);
    sampling_start(latest_record);
    jemalloc_report_mapped_bytes();
    shared_write(&this_process.generation_offset,
                 (uintptr_t)&latest_record->header->generation - (uintptr_t)&this_process);
    shared_write(&this_process.stage, STAGE_COUNTING);
    return parent;
}
