/* /tmp/perf-PID.map, in which a runtime lists the code that it generates. Anyone can make a file of
 * that name. */
#pragma once

#include "stats/basics.h"

#include <sys/types.h>

struct perf_map_place {
    pid_t pid;         /* as the process knows itself */
    pid_t visible_pid; /* as the caller knows it, to look in its own /tmp; or 0 */
    uid_t owner;       /* root's maps are taken too */
};

struct perf_map_file {
    int fd;                   /* negative if there is none, or it is refused */
    const char *refusal;      /* completes "the map ..."; or NULL */
    int64_t modified_unix_ns; /* in whole seconds */
};

/* Never waits, and opens nothing but a plain file. The caller closes it. */
struct perf_map_file perf_map_open(const struct perf_map_place *place);

/* The size of the calling process's map, or 0. It needs no descriptor. */
uint32_t perf_map_own_bytes(void);
