#include "stats/output/spare.h"

#include "stats/hash.h"
#include "stats/host/sys.h"
#include "stats/strings.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

enum { LEAST_FREE_BYTES = 4 * MIB };

static const char *const bases[SPARE_BASES] = {"/var/tmp", "/tmp", SHARED_MEMORY};

static uint64_t identity_of(const char *path)
{
    struct stat status = {0};
    SYS(newfstatat, AT_FDCWD, path, &status, 0);
    return hash_fold(hash_fold(0, status.st_dev), status.st_ino);
}

/* Programs need shared memory themselves, so it counts as full once a quarter is used. */
static bool has_room(int base)
{
    struct statfs space = {0};
    if (SYS(statfs, bases[base], &space) < 0 || (space.f_flags & ST_RDONLY))
        return false;
    if (base == SPARE_BASES - 1 && space.f_bavail < space.f_blocks / 4 * 3)
        return false;
    return space.f_blocks == 0 || (int64_t)space.f_bavail * space.f_bsize >= LEAST_FREE_BYTES;
}

static bool holds_output_folder(int base, const struct run *run)
{
    return starts_with(run->output_folder, bases[base]) &&
           base_name(run->output_folder) == run->output_folder + strlen(bases[base]) + 1;
}

int spare_open(int base, uid_t user, bool create, char path[SPARE_PATH_BYTES])
{
    private_folder_name(path, bases[base], user);
    return private_folder_open(path, user, create);
}

void spare_choose(struct run *run)
{
    run->user = (uid_t)SYS(geteuid);
    run->spare_base = NO_SPARE_BASE;
    for (int base = 0; base < SPARE_BASES && run->spare_base == NO_SPARE_BASE; base++) {
        char path[SPARE_PATH_BYTES];
        if (holds_output_folder(base, run) || !has_room(base))
            continue;
        AUTO_CLOSED int folder = spare_open(base, run->user, true, path);
        if (folder >= 0) {
            run->spare_base = base;
            run->spare_identity = identity_of(bases[base]);
        }
    }
}

bool spare_is_in_sight(const struct run *run)
{
    return run->spare_base >= 0 && run->spare_base < SPARE_BASES &&
           identity_of(bases[run->spare_base]) == run->spare_identity;
}

int spare_open_own(const struct run *run, bool create, char path[SPARE_PATH_BYTES])
{
    if (!spare_is_in_sight(run))
        return -ENOENT;
    uid_t user = (uid_t)SYS(geteuid);
    private_folder_name(path, bases[run->spare_base], run->user);
    int folder = user == run->user ? -ENOENT : private_folder_open(path, user, false);
    if (folder >= 0)
        return folder;
    /* Root collects from the users who have a registry. */
    if (user != run->user && create)
        sys_close_if_open(&(int){registry_open(user, true)});
    return spare_open(run->spare_base, user, create, path);
}

bool spare_stand_in(const struct run *run, int base, char path[SPARE_PATH_BYTES])
{
    AUTO_CLOSED int folder = spare_open(base, (uid_t)SYS(geteuid), true, path);
    struct writer rest = writer_to_text(path + strlen(path), SPARE_PATH_BYTES - strlen(path));
    write_format(&rest, "/profiles.%d.%ld", run->leader.pid, run->number);
    return folder >= 0;
}

bool spare_save(const struct run *run, const struct process *process, int64_t keep_snapshots,
                struct scratch *scratch, char path[PATH_MAX])
{
    for (int base = run->spare_base; spare_is_in_sight(run) && base < SPARE_BASES; base++) {
        char folder[SPARE_PATH_BYTES];
        if (!has_room(base) || !spare_stand_in(run, base, folder))
            continue;
        if (profile_save(folder, process, scratch, path) == 0) {
            snapshots_prune(folder, process, keep_snapshots);
            return true;
        }
        SYS(unlinkat, AT_FDCWD, folder, AT_REMOVEDIR);
    }
    return false;
}
