/* posix_spawn, popen and system. */
#include "interpose/heap/thread.h"
#include "interpose/lineage/awaited.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/preload.h"
#include "interpose/loader/next.h"
#include "interpose/platform/descriptors.h"
#include "interpose/process/filters.h"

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

EXPORTED FILE *popen(const char *command, const char *mode)
{
    shim_boot();
    children_expect_unnamed();
    return next.popen(command, mode);
}

/* It waits for its shell, but another thread may exit meanwhile. */
EXPORTED int system(const char *command)
{
    shim_boot();
    children_expect_unnamed();
    return next.system(command);
}
