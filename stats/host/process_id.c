#include "stats/host/process_id.h"

#include "stats/host/procfs.h"
#include "stats/host/sys.h"

#include <errno.h>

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
    id->start_ticks = stat.start_ticks;
    if (parent)
        *parent = id->pid == own ? (pid_t)SYS(getppid) : stat.parent;
    return error;
}

bool process_is_alive(const struct process_id *id)
{
    struct procfs_stat stat = {0};
    if (id->pid_namespace != procfs_pid_namespace())
        return true;
    int error = procfs_read_stat(id->pid, "stat", &stat);
    if (error)
        return error == -EMFILE || error == -ENFILE;
    /* A main thread that left by pthread_exit is a zombie in a living process. */
    bool has_ended = (stat.state == 'Z' || stat.state == 'X') && stat.threads <= 1;
    return stat.start_ticks == id->start_ticks && !has_ended;
}

bool pid_may_exist(pid_t pid)
{
    return SYS(tgkill, pid, pid, 0) != -ESRCH;
}
