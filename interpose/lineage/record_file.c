#include "interpose/lineage/record_file.h"

#include "interpose/lineage/image.h"
#include "interpose/platform/descriptors.h"
#include "stats/hash.h"
#include "stats/host/clock.h"
#include "stats/host/procfs.h"
#include "stats/host/time_shift.h"
#include "stats/read/recover.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum {
    SHARE_DIVISOR = 8,
    SWEEP_ODDS_BITS = 5, /* one in 32 */
    TICKS_PER_SECOND = 100,
};

static struct registry_entry own_entry;
static uid_t owner;
static bool exists;
static int64_t share_bytes = INT64_MAX; /* of shared memory, as last seen */

struct census {
    int folder;
    int64_t bytes;
};

static void add_size(void *context, const struct registry_entry *entry)
{
    struct census *census = context;
    char name[REGISTRY_NAME_BYTES];
    struct stat status = {0};
    registry_name(entry, name);
    SYS(newfstatat, census->folder, name, &status, AT_SYMLINK_NOFOLLOW);
    census->bytes += status.st_blocks * S_BLKSIZE;
}

static void take_census(void *context)
{
    struct census *census = context;
    AUTO_CLOSED int folder = census->folder = registry_open(owner, false);
    if (folder >= 0)
        registry_visit(folder, add_size, census);
}

/* Heap calls come here. Where they cannot open a file, this gives 0. */
static int64_t bytes_in_records(void)
{
    struct census census = {0};
    descriptors_apart(take_census, &census);
    return census.bytes;
}

/* Where the filesystem is out of sight, as after chroot, only its being full stops the record. */
static bool may_commit(size_t bytes)
{
    struct statfs space = {0};
    if (SYS(statfs, SHARED_MEMORY, &space) < 0 || space.f_blocks == 0)
        return true;
    int64_t total = (int64_t)space.f_blocks * space.f_bsize;
    int64_t left = (int64_t)space.f_bavail * space.f_bsize - (int64_t)bytes;
    int64_t share = share_bytes = total / SHARE_DIVISOR;
    return total - left <= share || (left >= share && bytes_in_records() + (int64_t)bytes <= share);
}

struct sweep {
    int folder;
    int64_t oldest_kept_ticks;
};

/* Nobody can tell that a process in a pid namespace that is gone has ended. But its exec has. */
static bool is_spent_elsewhere(const struct sweep *sweep, const struct registry_entry *entry)
{
    if (!entry->replaced || entry->id.start_ticks >= sweep->oldest_kept_ticks ||
        entry->id.pid_namespace == procfs_pid_namespace())
        return false;
    AUTO_CLOSED int fd = registry_open_record(sweep->folder, entry, O_RDONLY);
    return fd >= 0 && !registry_may_be_claimed(fd);
}

/* A replaced image's profile is saved, so its record is of use only to its successor. */
static void remove_if_stale(void *context, const struct registry_entry *entry)
{
    const struct sweep *sweep = context;
    if ((entry->replaced || entry->id.start_ticks < sweep->oldest_kept_ticks) &&
        (!record_may_be_in_use(sweep->folder, entry, &entry->id) ||
         is_spent_elsewhere(sweep, entry))) {
        guests_give_names(sweep->folder, entry);
        registry_remove(sweep->folder, entry);
    }
}

/* A root sweeps, and so does one other process in some dozens: a server that keeps starting
 * programs that are not profiled would otherwise fill the folder with what it leaves for them. */
static void sweep_now_and_then(int folder, bool is_root)
{
    int64_t uptime_ns = clock_read_ns(CLOCK_BOOTTIME);
    if (!is_root && hash_bits((uint64_t)uptime_ns, SWEEP_ODDS_BITS) != 0)
        return;
    int64_t seconds = (uptime_ns - time_shift_read().boot_ns) / SECOND_NS - REGISTRY_KEEP_SECONDS;
    registry_visit(folder, remove_if_stale, &(struct sweep){folder, seconds * TICKS_PER_SECOND});
}

static int open_own_registry(uid_t user)
{
    return image_has_left_root() ? -ENOENT : registry_open(user, true);
}

/* Its file system is out of sight, so the whole file must stay within what was our share. */
static struct record *create_as_guest(const struct record *parent)
{
    const struct tenancy *host = parent->backing.host;
    bool has_room = host && shared_read(&host->used_bytes) < share_bytes;
    struct record *record = has_room ? record_create_as_guest(parent) : record_create(-1, NULL);
    if (record && !record->backing.is_shared)
        record_note(record, SHORTFALL_PRIVATE_RECORD);
    if (record)
        record->header->identity.holds_claim = parent->header->identity.holds_claim;
    return record;
}

struct record *record_file_create(const struct process_id *id, bool is_root,
                                  const struct record *parent)
{
    own_entry = (struct registry_entry){.id = *id};
    owner = (uid_t)SYS(geteuid);
    AUTO_CLOSED int folder = parent ? open_own_registry(owner) : registry_open(owner, true);
    if (folder >= 0)
        sweep_now_and_then(folder, is_root);
    AUTO_CLOSED int fd =
        folder < 0 ? folder : registry_open_record(folder, &own_entry, O_RDWR | O_CREAT | O_EXCL);
    exists = false;
    if (fd < 0 && parent)
        return create_as_guest(parent);
    bool holds_claim = fd >= 0 && registry_claim(fd);
    struct record *record = record_create(fd, may_commit);
    exists = record && record->backing.is_shared;
    if (exists)
        record->header->identity.holds_claim = holds_claim;
    if (fd >= 0 && !exists)
        registry_remove(folder, &own_entry);
    if (record && !exists)
        record_note(record, SHORTFALL_PRIVATE_RECORD);
    return record;
}

int record_file_create_note(const struct process_id *id)
{
    AUTO_CLOSED int folder = open_own_registry((uid_t)SYS(geteuid));
    if (folder < 0)
        return folder;
    sweep_now_and_then(folder, false);
    struct registry_entry entry = {*id, .replaced = true};
    return may_commit(sizeof(struct record_header))
               ? registry_open_record(folder, &entry, O_WRONLY | O_CREAT | O_EXCL)
               : -ENOSPC;
}

bool record_file_is_within_reach(void)
{
    return exists && owner == (uid_t)SYS(geteuid);
}

void record_file_set_replaced(bool replaced)
{
    AUTO_CLOSED int folder = exists ? registry_open(owner, false) : -1;
    struct registry_entry renamed = {own_entry.id, replaced, 0};
    if (folder >= 0 && registry_rename(folder, &own_entry, &renamed) == 0)
        own_entry.replaced = replaced;
}

void record_file_remove(struct record *record)
{
    /* If it has been given a name, a reader finds that its profile is saved. */
    if (record_is_guest(record)) {
        shared_write(&record->header->tenancy.needs_no_name, true);
        return;
    }
    /* After setuid or chroot the file stays. Without its magic, at least nobody reads it again. */
    shared_write(&record->header->magic, 0);
    AUTO_CLOSED int folder = exists ? registry_open(owner, false) : -1;
    if (folder >= 0 && shared_read(&record->header->tenancy.newest_guest))
        guests_give_names(folder, &own_entry);
    if (folder >= 0)
        registry_remove(folder, &own_entry);
    exists = false;
}
