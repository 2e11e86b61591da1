#include "interpose/platform/sandbox.h"

#include "interpose/platform/cpu.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

#include <errno.h>

static bool is_filtered;

void sandbox_enter(void)
{
    shared_write(&is_filtered, true);
}

bool sandbox_allows_files(void)
{
    return !shared_read(&is_filtered);
}

static bool counting_needs(long number)
{
    static const short needed[] = {
        SYS_futex,    SYS_mmap,           SYS_munmap,       SYS_mremap,        SYS_madvise,
        SYS_mprotect, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_clock_gettime, SYS_getpid,
        SYS_gettid,   SYS_tgkill,         SYS_sched_yield,
    };
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (needed[i] == number)
            return true;
    return false;
}

bool sandbox_allows(long number)
{
    return sandbox_allows_files() || counting_needs(number);
}

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (!sandbox_allows_files() && !counting_needs(number))
        return -EPERM;
    return cpu_system_call(number, a, b, c, d, e, f);
}

void sys_spin_once(void)
{
    cpu_spin_once();
}
