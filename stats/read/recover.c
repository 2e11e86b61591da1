#include "stats/read/recover.h"

#include "stats/count/requests.h"
#include "stats/host/clock.h"
#include "stats/read/copy.h"

#include <sys/file.h>
#include <sys/mman.h>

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

static int64_t age_ns(const struct identity *identity)
{
    return (int64_t)((uint64_t)clock_read_ns(CLOCK_MONOTONIC) -
                     (uint64_t)identity->start_monotonic_ns);
}

enum record_status record_recover(int fd, bool alive, enum record_part part,
                                  struct scratch *scratch, struct recovered *result)
{
    struct record *copy;
    enum record_status status = record_copy_file(fd, part, &copy);
    if (status != RECORD_OK)
        return status;
    struct identity *identity = &copy->header->identity;
    struct memory memory = alive ? memory_of_process(identity->id.pid) : (struct memory){0};
    if (!alive && identity->state == PROCESS_RUNNING)
        identity->state = PROCESS_KILLED;
    status = record_collect(copy, alive ? age_ns(identity) : 0, memory, scratch, result);
    record_destroy(copy);
    return status;
}

bool record_read_lineage(int registry, const struct registry_entry *entry, struct lineage *lineage)
{
    AUTO_CLOSED int fd = registry_open_record(registry, entry, O_RDONLY);
    if (fd < 0)
        return false;
    long bytes =
        SYS(pread64, fd, lineage, sizeof *lineage, offsetof(struct record_header, lineage));
    lineage->run.output_folder[PATH_MAX - 1] = '\0';
    return bytes == sizeof *lineage && lineage->layout == RECORD_LAYOUT;
}

enum record_status record_request(int fd, enum request_kind kind, const char *name)
{
    struct record_header checked;
    enum record_status status = record_read_header(fd, &checked);
    if (status != RECORD_OK)
        return status;
    if (checked.shortfalls[SHORTFALL_PRIVATE_RECORD])
        return RECORD_DETACHED;
    long header = SYS(mmap, NULL, sizeof checked, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header < 0)
        return RECORD_NO_MEMORY;
    SYS(flock, fd, LOCK_EX);
    request_make((struct record_header *)header, kind, name, age_ns(&checked.identity));
    SYS(flock, fd, LOCK_UN);
    SYS(munmap, header, sizeof checked);
    return RECORD_OK;
}
