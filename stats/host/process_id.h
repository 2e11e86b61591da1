/* Naming a process for good, since a pid alone is reused. Safe in a signal handler. */
#pragma once

#include "stats/basics.h"

#include <sys/types.h>

struct process_id {
    int32_t pid;
    uint32_t pid_namespace;
    int64_t start_ticks; /* since boot, as in the host's /proc/PID/stat */
};

/* Readings from different time namespaces can be a tick apart. */
static inline bool is_same_start(int64_t ticks, int64_t other_ticks)
{
    return ticks - other_ticks <= 1 && other_ticks - ticks <= 1;
}

/* Identifies a process that exists, or returns -errno. Pid 0 is the caller. `parent` may be NULL.
 */
int process_identify(pid_t pid, struct process_id *id, pid_t *parent);

/* The same for a process in the pid namespace that `id` names already, which saves a look-up. */
int process_identify_beside(pid_t pid, struct process_id *id, pid_t *parent);

/* What /proc and the pid tell of a process. Only the first two are proof. */
enum presence {
    PRESENT,
    GONE,       /* or a zombie */
    SEEMS_GONE, /* as when its pid has another start time, which a /proc from elsewhere may show */
    UNSEEN,     /* in another pid namespace, or hidden by hidepid, or /proc cannot be read */
};

enum presence process_presence(const struct process_id *id);

/* One that is UNSEEN counts as alive. */
bool process_is_alive(const struct process_id *id);

/* As process_is_alive, but false too once it has been sent a signal that kills it. */
bool process_goes_on(const struct process_id *id);

/* Whether LD_PRELOAD named the shim when that process's program started. */
bool process_is_preloaded(pid_t pid);

/* For a process with no record: whether it has the shim, or may yet load it. */
bool process_may_load_shim(pid_t pid);

/* A first test, far cheaper than those above. False is certain. */
bool pid_may_exist(pid_t pid);
