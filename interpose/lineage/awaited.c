#include "interpose/lineage/awaited.h"

#include "interpose/heap/thread.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "stats/host/sys.h"
#include "stats/record/awaited.h"

/* Returns the registry, and the entry's path in it; or a negative number. */
static int find_entry(pid_t pid, char name[AWAITED_NAME_BYTES])
{
    if (!image.run_pid || !lineage.layout)
        return -1;
    char *end = awaited_folder_name(name, image.run_pid, image.run_id, lineage.output_folder);
    *end = '/';
    digits_write(end + 1, (uint64_t)pid);
    return registry_open((uid_t)SYS(geteuid), false);
}

void awaited_add(pid_t pid, const char *path)
{
    char name[AWAITED_NAME_BYTES];
    AUTO_CLOSED int registry = find_entry(pid, name);
    if (registry >= 0)
        SYS(symlinkat, path && *path ? path : "a program", registry, name);
}

void awaited_remove(pid_t pid)
{
    char name[AWAITED_NAME_BYTES];
    AUTO_CLOSED int registry = find_entry(pid, name);
    if (registry >= 0)
        SYS(unlinkat, registry, name, 0);
}

/* Keeps the list short. It may come before the parent's entry, so the launcher looks for a profile
 * of each pid that is left. */
__attribute__((constructor)) static void report_arrival(void)
{
    struct thread *thread = shim_enter();
    if (!thread)
        return;
    awaited_remove((pid_t)SYS(getpid));
    shim_leave(thread);
}
