/* posix_spawn, pidfd_spawn, popen and system. */
#include "interpose/heap/thread.h"
#include "interpose/lineage/awaited.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/preload.h"
#include "interpose/loader/next.h"
#include "interpose/platform/descriptors.h"
#include "interpose/process/filters.h"
#include "interpose/process/forks.h"
#include "stats/host/procfs.h"

#include <errno.h>

struct child {
    pid_t pid;
    const char *path;
    bool lacks_preload;
};

static void await_child(void *context)
{
    const struct child *child = context;
    awaited_add(child->pid, child->path, child->lacks_preload);
}

static int spawn(__typeof__(posix_spawn) *start, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    pid_t unwanted;
    pid = pid ? pid : &unwanted;
    int cause = start(pid, path, actions, attributes, arguments, WITH_FILTERS(environment));
    if (cause)
        return cause;
    children_add(*pid);
    if (image.run_pid)
        descriptors_apart_if_possible(await_child,
                                      &(struct child){*pid, path, preload_is_dropped(environment)});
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

#ifdef POSIX_SPAWN_VERSION
/* These two give a script that has no #! line to the shell. */
EXPORTED int old_posix_spawn(pid_t *pid, const char *path,
                             const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const arguments[],
                             char *const environment[])
{
    shim_boot();
    return spawn(next.old_posix_spawn, pid, path, actions, attributes, arguments, environment);
}
OLD_VERSION(posix_spawn, POSIX_SPAWN_VERSION);

EXPORTED int old_posix_spawnp(pid_t *pid, const char *file,
                              const posix_spawn_file_actions_t *actions,
                              const posix_spawnattr_t *attributes, char *const arguments[],
                              char *const environment[])
{
    shim_boot();
    return spawn(next.old_posix_spawnp, pid, file, actions, attributes, arguments, environment);
}
OLD_VERSION(posix_spawnp, POSIX_SPAWN_VERSION);
#endif

struct child_by_pidfd {
    struct child child;
    int pidfd;
    long parent_thread; /* whose descriptor that is */
};

/* The last number of that line is the pid in the child's own namespace, which is ours. */
static void await_child_by_pidfd(void *context)
{
    struct child_by_pidfd *started = context;
    char name[sizeof "fdinfo/" + MAX_DIGITS];
    char text[512] = "";
    digits_write(stpcpy(name, "fdinfo/"), (uint64_t)started->pidfd);
    procfs_read(0, procfs_of_thread(started->parent_thread, name).text, text, sizeof text);
    const char *line = strstr(text, "\nNSpid:");
    for (line = line ? strchr(line, ':') + 1 : ""; *line == '\t';)
        started->child.pid = (pid_t)(digits_read(&line) & INT32_MAX);
    if (started->child.pid)
        await_child(&started->child);
}

/* Where libc lacks the function, a program that probes for it has found ours. It gets the answer
 * that libc gives on an old kernel. */
static int spawn_by_pidfd(__typeof__(posix_spawn) *start, int *pidfd, const char *path,
                          const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    if (!start)
        return ENOSYS;
    int cause = start(pidfd, path, actions, attributes, arguments, WITH_FILTERS(environment));
    if (cause)
        return cause;
    children_expect_unnamed();
    if (pidfd && image.run_pid)
        descriptors_apart_if_possible(
            await_child_by_pidfd,
            &(struct child_by_pidfd){
                {0, path, preload_is_dropped(environment)}, *pidfd, SYS(gettid)});
    return 0;
}

EXPORTED int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const arguments[],
                         char *const environment[])
{
    shim_boot();
    return spawn_by_pidfd(next.pidfd_spawn, pidfd, path, actions, attributes, arguments,
                          environment);
}

EXPORTED int pidfd_spawnp(int *pidfd, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    shim_boot();
    return spawn_by_pidfd(next.pidfd_spawnp, pidfd, file, actions, attributes, arguments,
                          environment);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    shim_boot();
    children_expect_unnamed();
    bool holds_forks = forks_hold_for_popen();
    FILE *stream = next.popen(command, mode);
    if (holds_forks)
        forks_release();
    return stream;
}

/* It waits for its shell, but another thread may exit meanwhile. */
EXPORTED int system(const char *command)
{
    shim_boot();
    children_expect_unnamed();
    return next.system(command);
}
