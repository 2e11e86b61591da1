/* What the kernel says of a process. Pid 0 is the calling thread. Each call opens a
 * file briefly. */
#pragma once

#include "stats/profile.h"

#include <sys/types.h>

/* Reads the start of /proc/PID/NAME as a terminated string. Returns its length, or -errno. */
long procfs_read(pid_t pid, const char *name, char *buffer, size_t capacity);

/* The inode of /proc/PID/ns/pid, or 0. */
uint32_t procfs_pid_namespace(pid_t pid);

/* Fills in the resident figures, or leaves them as they are. */
void procfs_read_memory(pid_t pid, struct memory *memory);

/* The caller's resident bytes, or 0. Cheaper than procfs_read_memory. */
int64_t procfs_rss_bytes(void);
