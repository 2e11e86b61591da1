#include "interpose/process/roll.h"

#include "interpose/process/image.h"
#include "interpose/process/lineage.h"
#include "interpose/shim.h"
#include "stats/record/roll.h"

/* Returns the registry, and the entry's path in it; or a negative number. */
static int find_entry(pid_t pid, char name[ROLL_NAME_BYTES])
{
    if (!image.run_pid || !lineage.layout || shim.sandboxed)
        return -1;
    char *end = roll_name(name, image.run_pid, image.run_id, lineage.output_folder);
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
