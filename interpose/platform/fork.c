#include "interpose/platform/fork.h"

#include "stats/host/sys.h"

#include <sys/mman.h>

/* From wiped_on_fork.ld. */
INTERNAL extern char wiped_start[];
INTERNAL extern char wiped_end[];

WIPED_ON_FORK pid_t own_pid;
WIPED_ON_FORK bool forked_by_libc;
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

/* The kernel has wiped the variables already, unless it is too old to. A signal may even have
 * started the child's record by now. */
void fork_note_child(void)
{
    pid_t pid = (pid_t)SYS(getpid);
    if (own_pid != 0 && own_pid != pid)
        SYS(madvise, wiped_start, wiped_bytes(), MADV_DONTNEED);
    own_pid = pid;
    forked_by_libc = true;
}

bool is_vfork_child(void)
{
    return own_pid != 0 && own_pid != (pid_t)SYS(getpid);
}
