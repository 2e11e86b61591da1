#include "interpose/process/spawn.h"

#include "interpose/loader/next.h"
#include "interpose/process/image.h"
#include "interpose/process/lineage.h"
#include "interpose/shim.h"
#include "stats/roll.h"

/* Returns the registry, and the entry's path in it; or a negative number. */
static int find_entry(pid_t pid, char name[ROLL_NAME_BYTES])
{
    if (!image.run_pid || !lineage.layout || shim.sandboxed)
        return -1;
    char *end = roll_name(name, image.run_pid, lineage.output_folder);
    *end = '/';
    digits_write(end + 1, (uint64_t)pid);
    return registry_open((uid_t)SYS(geteuid), false);
}

void roll_enter(pid_t pid, const char *path)
{
    char name[ROLL_NAME_BYTES];
    int registry = find_entry(pid, name);
    if (registry < 0)
        return;
    SYS(symlinkat, path && *path ? path : "a program", registry, name);
    SYS(close, registry);
}

void roll_strike(pid_t pid)
{
    char name[ROLL_NAME_BYTES];
    int registry = find_entry(pid, name);
    if (registry < 0)
        return;
    SYS(unlinkat, registry, name, 0);
    SYS(close, registry);
}

/* Keeps the roll short. It may come before the parent's entry, so the launcher looks for a profile
 * of each pid that is left. */
__attribute__((constructor)) static void answer_roll(void)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return;
    roll_strike((pid_t)SYS(getpid));
    shim_leave(thread);
}

static int spawn(__typeof__(posix_spawn) *start, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    pid_t unwanted;
    pid = pid ? pid : &unwanted;
    int cause = start(pid, path, actions, attributes, arguments, environment);
    if (!cause)
        roll_enter(*pid, path);
    return cause;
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
