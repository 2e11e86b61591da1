#include "interpose/process/record_start.h"

#include "interpose/dump/dump.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/inheritance.h"
#include "interpose/heap/jemalloc_pages.h"
#include "interpose/heap/sampling.h"
#include "interpose/heap/sites.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/lineage/record_file.h"
#include "interpose/mapped/mapped.h"
#include "interpose/mapped/own_rss.h"
#include "interpose/platform/clock.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "interpose/scan/space.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/host/time_shift.h"
#include "stats/record/names.h"

#include <sys/utsname.h>

/* Generations of a child never equal those of its ancestors. */
enum { GENERATION_BITS_PER_FORK = 44, FORK_DEPTHS = 1 << 13 };

const char *automatic_phase = "startup";
static struct record *latest_record; /* a forked child finds its parent's here */

static void take_over_from_parent(const struct record *parent, struct record_start *start)
{
    fork_depth++;
    inheritance_take(parent, start);
    if (!fork_was_seen && allocator.around_fork)
        allocator.around_fork(IN_CHILD);
    lineage_fork();
}

static void read_host_name(char name[NAME_BYTES])
{
    struct utsname system = {0};
    if (SYS(uname, &system) < 0) {
        AUTO_CLOSED int fd = sys_open_at(AT_FDCWD, "/proc/sys/kernel/hostname", O_RDONLY, 0);
        if (fd >= 0 && SYS(read, fd, system.nodename, sizeof system.nodename - 1) > 0)
            system.nodename[strcspn(system.nodename, "\n")] = '\0';
    }
    name_copy(name, NAME_BYTES, system.nodename);
}

/* Heap calls come here now and then, which also keeps the title fresh in case of a kill. */
static int64_t read_rss_bytes(void)
{
    image_note_title(shared_read(&own_record));
    return own_rss_read();
}

static void describe(struct identity *identity, const struct identity *parent)
{
    identity->forked = parent != NULL;
    identity->run_pid = image.run_pid;
    identity->run_id = image.run_id;
    identity->attachment = image.attachment;
    identity->rank = image.rank;
    identity->exit_status = STATUS_UNKNOWN;
    identity->keep_snapshots = shim_settings.keep_snapshots;
    identity->stacks_mode = shim_settings.stacks;
    identity->start_monotonic_ns = clock_start_ns() - time_shift_read().monotonic_ns;
    /* Under a filter the clock may be the coarse one, which lags. */
    identity->start_unix_ns = larger(clock_unix_ns(), parent ? parent->start_unix_ns + 1 : 0);
    name_copy(identity->program, sizeof identity->program, image.program);
    read_host_name(identity->host);
    if (parent && !*identity->host)
        name_copy(identity->host, sizeof identity->host, parent->host);
    name_copy(identity->allocator, sizeof identity->allocator, allocator.name);
}

static void set_landmarks(struct landmarks *landmarks)
{
    const struct allocator *native = allocator.native ? allocator.native : &allocator;
    landmarks->library_start = space_of_library().start;
    landmarks->library_end = space_of_library().end;
    landmarks->stamps = stamp_table_address();
    landmarks->first_origin = first_origin;
    landmarks->slab_page_bits = (uint8_t)__builtin_ctzl(allocator.slab_page_bytes);
    landmarks->header_bytes = (uint8_t)native->header_bytes;
    if (native->page_use != BLOCKS_OF_ONE_SIZE)
        landmarks->least_gap_bytes = native->page_use == BLOCKS_32_APART ? 32 : GRANULE_BYTES;
}

/* For a child that cannot see /proc. Its start is taken for its parent's. */
static void identify_by_parent(struct process_id *id, pid_t *ppid, const struct process_id *parent)
{
    bool is_in_new_namespace = *ppid == 0;
    *id = (struct process_id){own_pid, is_in_new_namespace ? 0 : parent->pid_namespace,
                              parent->start_ticks};
    if (*ppid < 0)
        *ppid = parent->pid;
}

/* Sees to it that somebody will hear of a forked child. */
static void make_known(struct record *record, struct record *parent)
{
    if (!record->backing.is_shared) {
        if (!sandbox_allows_files() || image_has_left_root())
            record_note(parent, SHORTFALL_CHILDREN_UNMEASURED);
    } else if (record_is_guest(record)) {
        record->header->tenancy.id = record->header->identity.id;
        guest_check_in(record->backing.host, &record->header->tenancy,
                       (uint32_t)record->backing.windows[0].offset);
    }
}

static struct record *make_record(struct record *parent)
{
    struct record_start start = {
        .phase = automatic_phase, .text = image.arguments, .text_bytes = image.argument_bytes};
    struct process_id id = {.pid = own_pid};
    pid_t ppid = 0;
    if (process_identify(own_pid, &id, &ppid) < 0 && parent)
        identify_by_parent(&id, &ppid, &parent->header->identity.id);
    if (parent)
        take_over_from_parent(parent, &start);
    else
        lineage_find(&id, ppid);

    struct record *record = record_file_create(&id, lineage.is_root, parent);
    if (!record)
        return NULL;
    if (!record->backing.is_shared && ppid > 0)
        lineage_ask_parent(ppid);
    record->host =
        (struct record_host){clock_now_ns, clock_recent_ns, read_rss_bytes, clock_slowdown};
    start.first_owner = first_origin;
    start.origin_room = MAX_ORIGINS - first_origin;
    record->limit_bytes = shim_settings.limit;
    record->header->generation += fork_depth % FORK_DEPTHS << GENERATION_BITS_PER_FORK;
    record->header->identity.id = id;
    record->header->identity.ppid = (pid_t)larger(ppid, 0);
    set_landmarks(&record->header->landmarks);
    lineage_publish(record->header);
    describe(&record->header->identity, parent ? &parent->header->identity : NULL);
    if (record_start(record, &start)) {
        if (parent)
            make_known(record, parent);
        return record;
    }
    lineage_withdraw();
    record_file_remove(record);
    record_destroy(record);
    return NULL;
}

struct record *process_start(void)
{
    struct record *parent = latest_record;
    bool parent_was_unmeasured = !parent && clock_start_ns() != 0;
    clock_restart();
    if (!own_pid)
        own_pid = fork_find_pid();
    bool measurable = image_is_measurable() && !parent_was_unmeasured;
    latest_record = measurable ? make_record(parent) : NULL;
    if (!latest_record) {
        if (parent)
            record_note(parent, SHORTFALL_CHILDREN_UNMEASURED);
        if (!parent_was_unmeasured)
            image_explain_unmeasured();
        quick_calls = false;
        shared_write(&own_stage, STAGE_UNMEASURED);
        return parent;
    }
    /* The leak scan can only stop a thread between calls if it sees the thread step in and out.
     * With --phase-at, any allocation may change the phase. */
    quick_calls = !shim_settings.leaks && !shim_settings.phase_source;
    cached_calls = allocator.is_cached && shim_settings.stacks != STACKS_ALL;
    sites_start(latest_record);
    sampling_start(latest_record);
    mapped_start(latest_record);
    own_record_open(latest_record, shim_settings.peak == PEAK_EXACT);
    latest_record->header->mapped_bytes = jemalloc_pages_totals().mapped_bytes;
    dump_others_now_and_then();
    return parent;
}
