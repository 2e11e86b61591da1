#include "stats/host/perf_map_file.h"

#include "stats/host/digits.h"
#include "stats/host/sys.h"

#include <string.h>
#include <sys/stat.h>

enum { PATH_BYTES = 2 * MAX_DIGITS + 32 };

static void spell_path(const struct perf_map_place *place, char path[PATH_BYTES])
{
    if (place->visible_pid)
        path = stpcpy(digits_write(stpcpy(path, "/proc/"), (uint64_t)place->visible_pid), "/root");
    stpcpy(digits_write(stpcpy(path, "/tmp/perf-"), (uint64_t)place->pid), ".map");
}

static const char *refusal_of(const struct stat *status, uid_t owner)
{
    if (S_ISLNK(status->st_mode) || (S_ISREG(status->st_mode) && status->st_nlink > 1))
        return "is a link";
    if (!S_ISREG(status->st_mode))
        return "is not a plain file";
    if (status->st_uid != owner && status->st_uid != 0)
        return "belongs to another user";
    return status->st_mode & S_IWOTH ? "can be written by anyone" : NULL;
}

struct perf_map_file perf_map_open(const struct perf_map_place *place)
{
    struct perf_map_file file = {.fd = -1};
    struct stat status;
    char path[PATH_BYTES];
    spell_path(place, path);
    if (SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (file.refusal = refusal_of(&status, place->owner)))
        return file;
    /* It may have been replaced since. */
    int fd = sys_open_at(AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    bool is_open = fd >= 0 && SYS(fstat, fd, &status) == 0;
    file.refusal = is_open ? refusal_of(&status, place->owner) : "cannot be read";
    if (!file.refusal)
        return (struct perf_map_file){
            fd, NULL, smaller(larger(status.st_mtim.tv_sec, 0), UINT32_MAX) * SECOND_NS};
    sys_close_if_open(&fd);
    return file;
}

uint32_t perf_map_own_bytes(void)
{
    struct stat status = {0};
    char path[PATH_BYTES];
    spell_path(&(struct perf_map_place){.pid = (pid_t)SYS(getpid)}, path);
    SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    return (uint32_t)smaller(status.st_size, UINT32_MAX);
}
