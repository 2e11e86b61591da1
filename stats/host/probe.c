#include "stats/host/probe.h"

#include "stats/host/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/random.h>

bool is_readable(uintptr_t address)
{
    /* It reads one word, and wakes nobody. */
    uintptr_t word = address - address % PAGE_BYTES;
    long status = SYS(futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0);
    return status == 0 || status == -EAGAIN;
}

bool probe_write(uint64_t *word)
{
    long status =
        SYS(futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word, FUTEX_OP(FUTEX_OP_OR, 0, 0, 0));
    if (status >= 0 || status == -EFAULT)
        return status >= 0;
    if (SYS(rt_sigprocmask, SIG_BLOCK, NULL, word, sizeof *word) < 0 &&
        SYS(getrandom, word, sizeof *word, GRND_NONBLOCK) <= 0)
        return false;
    *word = 0;
    return true;
}
