#include "interpose/process/spawn.h"

#include "interpose/loader/next.h"
#include "interpose/process/lineage.h"
#include "interpose/process/roll.h"
#include "interpose/shim.h"
#include "stats/host/procfs.h"

/* Earlier ones have long since started. A fork copies these, so each names its parent. */
static struct child {
    pid_t parent;
    pid_t pid;
} latest_children[256];
static size_t child_count;

/* The process that has called popen or system, which do not tell their child's pid. */
static pid_t parent_of_shells;

static void leave_note_if_starting(pid_t pid)
{
    struct process_id id;
    pid_t parent;
    if (process_identify(pid, &id, &parent) == 0 && parent == this_process.pid &&
        !lineage_has_record(&id) && process_is_alive(&id))
        lineage_leave_note(&id, false, NO_IMAGE);
}

void spawn_leave_notes(void)
{
    if (shared_read(&parent_of_shells) == this_process.pid)
        procfs_visit_children(leave_note_if_starting);
    for (size_t i = 0; i < shared_read(&child_count) && i < COUNT_OF(latest_children); i++) {
        struct child child = latest_children[i];
        if (child.parent == this_process.pid && pid_may_exist(child.pid))
            leave_note_if_starting(child.pid);
    }
}

static int spawn(__typeof__(posix_spawn) *start, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    pid_t unwanted;
    pid = pid ? pid : &unwanted;
    int cause = start(pid, path, actions, attributes, arguments, environment);
    if (cause)
        return cause;
    size_t slot = shared_add(&child_count, 1) - 1;
    latest_children[slot % COUNT_OF(latest_children)] = (struct child){this_process.pid, *pid};
    roll_enter(*pid, path);
    return 0;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const arguments[],
                         char *const environment[])
{
    shim_boot();
    return spawn(next.posix_spawn, pid, path, actions, attributes, arguments, environment);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    shim_boot();
    return spawn(next.posix_spawnp, pid, file, actions, attributes, arguments, environment);
}

static void expect_shell(void)
{
    shim_boot();
    shared_write(&parent_of_shells, (pid_t)SYS(getpid));
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    expect_shell();
    return next.popen(command, mode);
}

/* It waits for its shell, but another thread may exit meanwhile. */
EXPORTED int system(const char *command)
{
    expect_shell();
    return next.system(command);
}
