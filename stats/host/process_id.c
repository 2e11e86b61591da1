#include "stats/host/process_id.h"

#include "stats/host/pages.h"
#include "stats/host/procfs.h"
#include "stats/host/sys.h"
#include "stats/host/time_shift.h"
#include "stats/strings.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>

/* Among the flags in /proc/PID/stat. */
enum { FORKED_WITHOUT_EXEC = 0x40, KILLED_BY_SIGNAL = 0x400 };

int process_identify(pid_t pid, struct process_id *id, pid_t *parent)
{
    id->pid_namespace = procfs_pid_namespace();
    return process_identify_beside(pid, id, parent);
}

int process_identify_beside(pid_t pid, struct process_id *id, pid_t *parent)
{
    struct procfs_stat stat = {0};
    pid_t own = (pid_t)SYS(getpid);
    id->pid = pid ? pid : own;
    /* In a new pid namespace, /proc may still have the outer numbers. */
    int error = id->pid == own ? procfs_read_stat(0, "../../stat", &stat)
                               : procfs_read_stat(pid, "stat", &stat);
    id->start_ticks = error ? 0 : host_ticks(stat.start_ticks);
    if (parent)
        *parent = id->pid == own ? (pid_t)SYS(getppid) : stat.parent;
    return error;
}

static enum presence look_for(const struct process_id *id, struct procfs_stat *stat)
{
    if (id->pid_namespace != procfs_pid_namespace())
        return UNSEEN;
    if (procfs_read_stat(id->pid, "stat", stat) < 0) {
        /* Two that know of no namespace may be in different ones. */
        enum presence absent = id->pid_namespace ? GONE : SEEMS_GONE;
        return pid_may_exist(id->pid) ? UNSEEN : absent;
    }
    if (!is_same_start(host_ticks(stat->start_ticks), id->start_ticks))
        return SEEMS_GONE;
    /* A main thread that left by pthread_exit is a zombie in a living process. */
    return (stat->state == 'Z' || stat->state == 'X') && stat->threads <= 1 ? GONE : PRESENT;
}

static bool is_alive(const struct process_id *id, struct procfs_stat *stat)
{
    enum presence presence = look_for(id, stat);
    return presence == PRESENT || presence == UNSEEN;
}

enum presence process_presence(const struct process_id *id)
{
    return look_for(id, &(struct procfs_stat){0});
}

bool process_is_alive(const struct process_id *id)
{
    return is_alive(id, &(struct procfs_stat){0});
}

/* The kernel turns any signal that will kill into a pending SIGKILL. */
bool process_goes_on(const struct process_id *id)
{
    struct procfs_stat stat = {0};
    return is_alive(id, &stat) && !(stat.flags & KILLED_BY_SIGNAL) &&
           !(stat.pending_signals & 1 << (SIGKILL - 1));
}

bool process_is_preloaded(pid_t pid)
{
    enum { ENVIRONMENT_BYTES = 128 * KIB };
    char *environment = pages_map(ENVIRONMENT_BYTES);
    long bytes = environment ? procfs_read(pid, "environ", environment, ENVIRONMENT_BYTES) : 0;
    bool found = false;
    for (long at = 0; at < bytes && !found; at += (long)strlen(environment + at) + 1)
        found = starts_with(environment + at, "LD_PRELOAD=") &&
                strstr(environment + at, "libheaptally.so");
    pages_unmap(environment, ENVIRONMENT_BYTES);
    return found;
}

/* The auxiliary vector is empty in the middle of an exec, and names no loader if the program is
 * static. */
bool process_may_load_shim(pid_t pid)
{
    struct procfs_stat stat = {0};
    if (procfs_read_stat(pid, "stat", &stat) == 0 && (stat.flags & FORKED_WITHOUT_EXEC))
        return true;
    Elf64_auxv_t vector[32] = {0};
    if (procfs_read(pid, "auxv", (char *)vector, sizeof vector) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(vector); i++)
        if (vector[i].a_type == AT_BASE)
            return vector[i].a_un.a_val != 0 && process_is_preloaded(pid);
    return true;
}

bool pid_may_exist(pid_t pid)
{
    return SYS(tgkill, pid, pid, 0) != -ESRCH;
}
