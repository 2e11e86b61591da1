/* Where records live: one file per process in a folder that is private to its user.
 *
 * Nothing here allocates, waits for another process, or sets errno. Failures are -errno.
 */
#pragma once

#include "stats/basics.h"

#include <sys/types.h>

#define SHARED_MEMORY "/dev/shm"
#define REGISTRY_PREFIX SHARED_MEMORY "/heaptally-"

/* Names a process for good: a pid alone is reused. */
struct process_id {
    int32_t pid;
    uint32_t pid_namespace;
    int64_t start_ticks; /* since boot, as in /proc/PID/stat */
};

struct registry_entry {
    struct process_id id;
    bool replaced; /* its process called exec and saved its profile; the next image removes it */
};

/* Unread records of ended processes are kept until this long after their start. */
enum { REGISTRY_KEEP_DAYS = 7, REGISTRY_NAME_BYTES = 64 };

/* Identifies a process that exists; pid 0 is the caller. `parent` may be NULL. */
int process_identify(pid_t pid, struct process_id *id, pid_t *parent);

/* The same for a process in the pid namespace that `id` names already, which saves a look-up. */
int process_identify_beside(pid_t pid, struct process_id *id, pid_t *parent);

/* False for a zombie, and for another process with the same pid. One in another pid namespace
 * cannot be checked, and counts as alive. */
bool process_is_alive(const struct process_id *id);

/* Opens the user's folder, /dev/shm/heaptally-UID. -EPERM: it is not theirs alone. */
int registry_open(uid_t user, bool create);

void registry_name(const struct registry_entry *entry, char name[REGISTRY_NAME_BYTES]);

/* Opens a record; `flags` is O_RDONLY or O_RDWR. */
int registry_open_record(int folder, const struct registry_entry *entry, int flags);

int registry_remove(int folder, const struct registry_entry *entry);

/* Calls `visit` for each record. It may remove the one that it is given. */
void registry_visit(int folder, void (*visit)(void *context, const struct registry_entry *entry),
                    void *context);
