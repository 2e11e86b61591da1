#include "stats/host/procfs.h"

#include "stats/host/digits.h"
#include "stats/host/sys.h"

#include <string.h>
#include <sys/stat.h>

enum { PATH_BYTES = 64 };

static void path_of(pid_t pid, const char *name, char path[PATH_BYTES])
{
    char *end = stpcpy(path, "/proc/");
    /* Not "self": that is empty once the main thread has left by pthread_exit. */
    end = pid ? digits_write(end, (uint64_t)pid) : stpcpy(end, "thread-self");
    stpcpy(stpcpy(end, "/"), name);
}

long procfs_read(pid_t pid, const char *name, char *buffer, size_t capacity)
{
    char path[PATH_BYTES];
    path_of(pid, name, path);
    int fd = sys_open_at(AT_FDCWD, path, O_RDONLY, 0);
    if (fd < 0)
        return fd;
    long length = SYS(pread64, fd, buffer, capacity - 1, 0);
    SYS(close, fd);
    buffer[larger(length, 0)] = '\0';
    return length;
}

uint32_t procfs_pid_namespace(pid_t pid)
{
    char path[PATH_BYTES];
    struct stat status = {0};
    path_of(pid, "ns/pid", path);
    SYS(newfstatat, AT_FDCWD, path, &status, 0);
    return (uint32_t)status.st_ino;
}

static void read_kib_field(const char *status, const char *label, int64_t *bytes)
{
    const char *field = strstr(status, label);
    if (field) {
        field += strlen(label);
        *bytes = digits_read(&field) * KIB;
    }
}

void procfs_read_memory(pid_t pid, struct memory *memory)
{
    char status[PAGE_BYTES];
    if (procfs_read(pid, "status", status, sizeof status) <= 0)
        return;
    read_kib_field(status, "\nVmRSS:", &memory->rss_bytes);
    read_kib_field(status, "\nVmHWM:", &memory->max_rss_bytes);
}

int64_t procfs_rss_bytes(void)
{
    char pages[2 * MAX_DIGITS + 2];
    if (procfs_read(0, "statm", pages, sizeof pages) <= 0)
        return 0;
    const char *field = pages;
    digits_read(&field); /* the address space comes first */
    return digits_read(&field) * PAGE_BYTES;
}
