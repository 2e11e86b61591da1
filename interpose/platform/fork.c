#include "interpose/platform/fork.h"

#include "interpose/platform/thread_stacks.h"
#include "stats/host/sys.h"

#include <string.h>
#include <sys/mman.h>

/* From wiped_on_fork.ld. */
INTERNAL extern char wiped_start[];
INTERNAL extern char wiped_end[];

WIPED_ON_FORK pid_t own_pid;
WIPED_ON_FORK bool fork_was_seen;
int64_t fork_depth;

static size_t wiped_bytes(void)
{
    return (uintptr_t)wiped_end - (uintptr_t)wiped_start;
}

void fork_boot(void)
{
    SYS(madvise, wiped_start, wiped_bytes(), MADV_WIPEONFORK);
    own_pid = (pid_t)SYS(getpid);
}

pid_t fork_find_pid(void)
{
    pid_t pid = (pid_t)SYS(getpid);
    return pid > 0 ? pid : thread_noted_id();
}

/* The kernel has wiped the variables already, unless it is too old to, or could not be asked. */
void fork_note_child(void)
{
    pid_t pid = (pid_t)SYS(getpid);
    if (own_pid != 0 && (own_pid != pid || pid <= 1))
        memset(wiped_start, 0, wiped_bytes());
    own_pid = pid > 0 ? pid : fork_find_pid();
    fork_was_seen = true;
}

bool is_vfork_child(void)
{
    pid_t pid = own_pid > 0 ? (pid_t)SYS(getpid) : 0;
    return pid > 0 && pid != own_pid;
}
