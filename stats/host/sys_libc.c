/* System calls for a program of our own, in which nobody stands in for libc. */
#include "stats/host/sys.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    int saved_errno = errno;
    /* ThreadSanitizer must see pages go, or it takes their next user for a race. */
    long result =
        number == SYS_munmap ? munmap((void *)a, (size_t)b) : syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved_errno;
    return result;
}

void sys_spin_once(void)
{
}
