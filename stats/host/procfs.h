/* What the kernel says of a process. Pid 0 is the calling thread. Each call opens a file briefly,
 * and is safe in a signal handler. */
#pragma once

#include "stats/host/digits.h"

#include <sys/types.h>

/* Opens /proc/PID/NAME for reading. Returns a descriptor, or -errno. */
int procfs_open(pid_t pid, const char *name);

/* Reads the start of /proc/PID/NAME as a terminated string. Returns its length, or -errno. */
long procfs_read(pid_t pid, const char *name, char *buffer, size_t capacity);

/* The NAME, for pid 0, of a file of another of the caller's threads. `name` has up to 15 letters.
 */
struct procfs_name {
    char text[sizeof "..//" + MAX_DIGITS + 15];
};
struct procfs_name procfs_of_thread(int64_t id, const char *name);

/* Calls `visit` with the children of each of the caller's threads. A kernel that was built without
 * CONFIG_PROC_CHILDREN lists none. */
void procfs_visit_children(void (*visit)(pid_t child));

/* The inode of a namespace such as "ns/pid", or 0. */
uint32_t procfs_namespace(pid_t pid, const char *name);

static inline uint32_t procfs_pid_namespace(void)
{
    return procfs_namespace(0, "ns/pid");
}

struct procfs_stat {
    char state; /* a letter, as in ps */
    pid_t parent;
    int64_t flags;
    int64_t childrens_faults; /* minor ones, of those that it has waited for */
    int64_t threads;
    int64_t start_ticks;     /* since boot, by the caller's clock */
    int64_t pending_signals; /* of the first thread; a bit for each of the first 31 */
};

/* Reads /proc/PID/NAME, a file in the form of `stat`. Returns 0, or -errno: -ESRCH if it is gone.
 */
int procfs_read_stat(pid_t pid, const char *name, struct procfs_stat *stat);

/* A figure that cannot be read is -1. */
struct procfs_status {
    int64_t rss_kib;
    int64_t max_rss_kib;
    int64_t file_kib; /* resident, and not in shared memory */
    int64_t swapped_kib;
    int64_t seccomp_mode; /* 0: no system call filter */
    int64_t seccomp_filters;
    int64_t forbids_new_privileges;
};

struct procfs_status procfs_read_status(pid_t pid);

/* The same in bytes, or 0. */
struct rss_reading {
    int64_t rss_bytes;
    int64_t max_rss_bytes;
    int64_t file_bytes;
};

struct rss_reading procfs_read_rss(pid_t pid);
