#include "stats/host/procfs.h"

#include "stats/host/folder.h"
#include "stats/host/sys.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { PATH_BYTES = 64, STATUS_LINE_BYTES = 64 };

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_CHILDRENS_FAULTS = 11,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_PENDING = 31
};

static const char *path_of(pid_t pid, const char *name, char path[PATH_BYTES])
{
    char *end = stpcpy(path, "/proc/");
    /* Not "self": that is empty once the main thread has left by pthread_exit. */
    end = pid ? digits_write(end, (uint64_t)pid) : stpcpy(end, "thread-self");
    stpcpy(stpcpy(end, "/"), name);
    return path;
}

/* Linux has thread-self only from 3.17 on. */
static const char *old_own_path(const char *name, char path[PATH_BYTES])
{
    char *end = digits_write(stpcpy(path, "/proc/self/task/"), (uint64_t)larger(SYS(gettid), 0));
    stpcpy(stpcpy(end, "/"), name);
    return path;
}

int procfs_open(pid_t pid, const char *name)
{
    char path[PATH_BYTES];
    int fd = sys_open_at(AT_FDCWD, path_of(pid, name, path), O_RDONLY, 0);
    return fd == -ENOENT && !pid ? sys_open_at(AT_FDCWD, old_own_path(name, path), O_RDONLY, 0)
                                 : fd;
}

static long read_text(int fd, char *buffer, size_t capacity)
{
    long length = SYS(read, fd, buffer, capacity - 1);
    buffer[larger(length, 0)] = '\0';
    return length;
}

long procfs_read(pid_t pid, const char *name, char *buffer, size_t capacity)
{
    AUTO_CLOSED int fd = procfs_open(pid, name);
    return fd < 0 ? fd : read_text(fd, buffer, capacity);
}

struct procfs_name procfs_of_thread(int64_t id, const char *name)
{
    struct procfs_name path;
    stpcpy(stpcpy(digits_write(stpcpy(path.text, "../"), (uint64_t)id), "/"), name);
    return path;
}

/* The file has a space after each pid. */
static void visit_children_of(void *context, const char *thread)
{
    void (*const *visit)(pid_t child) = context;
    AUTO_CLOSED int fd = procfs_open(0, procfs_of_thread(digits_read(&thread), "children").text);
    if (fd < 0)
        return;
    char text[KIB];
    for (pid_t child = 0; read_text(fd, text, sizeof text) > 0;) {
        for (const char *letter = text; *letter; letter++) {
            if (*letter == ' ')
                (*visit)(child);
            child = *letter == ' ' ? 0 : 10 * child + (*letter - '0');
        }
    }
}

void procfs_visit_children(void (*visit)(pid_t child))
{
    AUTO_CLOSED int threads = procfs_open(0, "..");
    if (threads >= 0)
        folder_visit(threads, visit_children_of, (void *)&visit);
}

uint32_t procfs_namespace(pid_t pid, const char *name)
{
    char path[PATH_BYTES];
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, path_of(pid, name, path), &status, 0) == -ENOENT && !pid)
        SYS(newfstatat, AT_FDCWD, old_own_path(name, path), &status, 0);
    return (uint32_t)status.st_ino;
}

static int64_t stat_number(const char *state, int field)
{
    const char *text = state;
    for (int at = STAT_STATE; at < field && text; at++)
        text = strchr(text + 1, ' ');
    return text ? digits_read(&text) : 0;
}

int procfs_read_stat(pid_t pid, const char *name, struct procfs_stat *stat)
{
    char line[512];
    long length = procfs_read(pid, name, line, sizeof line);
    /* The name before the state may hold anything, brackets too. */
    const char *name_end = length > 0 ? strrchr(line, ')') : NULL;
    if (!name_end || !name_end[1])
        return length < 0 && length != -ENOENT ? (int)length : -ESRCH;
    const char *state = name_end + 2;
    *stat = (struct procfs_stat){.state = *state,
                                 .parent = (pid_t)stat_number(state, STAT_PARENT),
                                 .flags = stat_number(state, STAT_FLAGS),
                                 .childrens_faults = stat_number(state, STAT_CHILDRENS_FAULTS),
                                 .threads = stat_number(state, STAT_THREADS),
                                 .start_ticks = stat_number(state, STAT_START),
                                 .pending_signals = stat_number(state, STAT_PENDING)};
    return 0;
}

static void find_figure(const char *text, const char *label, int64_t *figure)
{
    const char *field = strstr(text, label);
    if (field) {
        field += strlen(label);
        *figure = digits_read(&field);
    }
}

/* The list of groups comes first and can be of any length, so the file is read in pieces. They
 * overlap, and a figure that one has cut short is read again from the next. */
struct procfs_status procfs_read_status(pid_t pid)
{
    struct procfs_status status = {-1, -1, -1, -1, -1, -1, -1};
    char text[PAGE_BYTES];
    AUTO_CLOSED int fd = procfs_open(pid, "status");
    if (fd < 0)
        return status;
    for (long kept = 0, length;
         (length = read_text(fd, text + kept, sizeof text - (size_t)kept)) > 0;) {
        find_figure(text, "\nVmRSS:", &status.rss_kib);
        find_figure(text, "\nVmHWM:", &status.max_rss_kib);
        find_figure(text, "\nRssFile:", &status.file_kib);
        find_figure(text, "\nVmSwap:", &status.swapped_kib);
        find_figure(text, "\nSeccomp:", &status.seccomp_mode);
        find_figure(text, "\nSeccomp_filters:", &status.seccomp_filters);
        find_figure(text, "\nNoNewPrivs:", &status.forbids_new_privileges);
        length += kept;
        kept = smaller(length, STATUS_LINE_BYTES);
        memmove(text, text + length - kept, (size_t)kept);
    }
    return status;
}

/* Before Linux 4.5, files' pages are told only together with shared memory. */
static int64_t shared_kib(pid_t pid)
{
    char line[96];
    if (procfs_read(pid, "statm", line, sizeof line) <= 0)
        return 0;
    const char *second = strchr(line, ' ');
    const char *third = second ? strchr(second + 1, ' ') : NULL;
    return third ? digits_read(&third) * (int64_t)(PAGE_BYTES / KIB) : 0;
}

struct rss_reading procfs_read_rss(pid_t pid)
{
    struct procfs_status status = procfs_read_status(pid);
    if (status.rss_kib > 0 && status.file_kib < 0)
        status.file_kib = shared_kib(pid);
    return (struct rss_reading){larger(status.rss_kib, 0) * KIB,
                                larger(status.max_rss_kib, 0) * KIB,
                                larger(status.file_kib, 0) * KIB};
}
