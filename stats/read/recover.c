#include "stats/read/recover.h"

#include "stats/count/requests.h"
#include "stats/host/sys.h"
#include "stats/host/time_shift.h"
#include "stats/read/copy.h"
#include "stats/read/perf_map.h"
#include "stats/record/names.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

const char *record_status_text(enum record_status status)
{
    static const char *const texts[] = {
        [RECORD_OK] = "is sound",
        [RECORD_FOREIGN] = "is not a heaptally record, or is still being set up",
        [RECORD_OTHER_VERSION] = "was made by another version of heaptally",
        [RECORD_DAMAGED] = "is damaged",
        [RECORD_DETACHED] = "moved to private memory when shared memory ran short",
        [RECORD_NO_MEMORY] = "needs more memory to read than there is",
    };
    return texts[status];
}

static int64_t age_ns(const struct identity *identity, int64_t time_ns)
{
    return (int64_t)((uint64_t)time_ns - (uint64_t)identity->start_monotonic_ns);
}

/* Unless the process can be seen, the map is trusted only if its pid can mean no other here. */
static void name_generated_code(int fd, const struct process_id *id, pid_t visible_pid,
                                struct process *process, struct scratch *scratch)
{
    struct stat record;
    if (!has_unnamed_generated_code(&process->sites) || SYS(fstat, fd, &record) < 0)
        return;
    enum presence presence = visible_pid ? PRESENT : process_presence(id);
    if (presence == PRESENT || presence == GONE)
        process_name_generated_code(
            process, (struct perf_map_search){visible_pid, .owner = record.st_uid}, scratch);
}

enum record_status record_recover(int fd, const struct observed *observed, enum record_part part,
                                  struct scratch *scratch, struct recovered *result)
{
    static const struct observed nothing;
    struct record *copy;
    enum record_status status = record_copy_file(fd, part, &copy);
    if (status != RECORD_OK)
        return status;
    struct identity *identity = &copy->header->identity;
    observed = observed ? observed : &nothing;
    int64_t time_ns = observed->time_ns ? age_ns(identity, observed->time_ns) : 0;
    /* That was the image before this one. */
    if (time_ns < 0 && !observed->alive)
        observed = &nothing;
    if (!observed->alive && identity->state == PROCESS_RUNNING)
        identity->state = PROCESS_KILLED;
    if (*observed->title)
        name_copy(identity->title, sizeof identity->title, observed->title);
    status = record_collect(copy, larger(time_ns, 0), observed->memory, scratch, result);
    result->process.end_unseen = identity->state == PROCESS_KILLED && !observed->is_its_end;
    if (status == RECORD_OK)
        name_generated_code(fd, &identity->id, observed->alive ? observed->visible_pid : 0,
                            &result->process, scratch);
    record_destroy(copy);
    return status;
}

bool record_may_be_in_use(int registry, const struct registry_entry *entry,
                          const struct process_id *known_as)
{
    enum presence presence = process_presence(known_as);
    if (presence == PRESENT || presence == GONE)
        return presence == PRESENT;
    if (entry->replaced)
        return presence == UNSEEN;
    AUTO_CLOSED int fd = registry_open_record(registry, entry, O_RDONLY);
    if (fd < 0)
        return fd != -ENOENT && presence == UNSEEN;
    /* In this order, since a process claims its record before it says so. */
    uint32_t layout = 0;
    int32_t holds_claim = 0;
    SYS(pread64, fd, &layout, sizeof layout,
        entry->header_offset + offsetof(struct record_header, layout));
    SYS(pread64, fd, &holds_claim, sizeof holds_claim,
        entry->header_offset + offsetof(struct record_header, identity.holds_claim));
    return registry_may_be_claimed(fd) ||
           (presence == UNSEEN && !(layout == RECORD_LAYOUT && holds_claim));
}

bool record_read_lineage(int registry, const struct registry_entry *entry, struct lineage *lineage)
{
    AUTO_CLOSED int fd = registry_open_record(registry, entry, O_RDONLY);
    if (fd < 0)
        return false;
    long bytes = SYS(pread64, fd, lineage, sizeof *lineage,
                     entry->header_offset + offsetof(struct record_header, lineage));
    lineage->run.output_folder[PATH_MAX - 1] = '\0';
    return bytes == sizeof *lineage && lineage->layout == RECORD_LAYOUT;
}

enum record_status record_request(int fd, enum request_kind kind, const char *name,
                                  bool is_for_tree)
{
    struct record_header checked;
    enum record_status status = record_read_header(fd, &checked);
    if (status != RECORD_OK)
        return status;
    if (checked.shortfalls[SHORTFALL_PRIVATE_RECORD])
        return RECORD_DETACHED;
    long header = SYS(mmap, NULL, sizeof checked, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                      registry_header_offset(fd));
    if (header < 0)
        return RECORD_NO_MEMORY;
    SYS(flock, fd, LOCK_EX);
    if (is_for_tree)
        name_copy(((struct record_header *)header)->lineage.tree_phase, NAME_BYTES, name);
    request_make((struct record_header *)header, kind, name,
                 age_ns(&checked.identity, host_monotonic_ns()));
    SYS(flock, fd, LOCK_UN);
    SYS(munmap, header, sizeof checked);
    return RECORD_OK;
}
