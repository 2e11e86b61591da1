#include "interpose/platform/deferral.h"

#include "stats/host/sys.h"

#include <string.h>

enum { FIRST_QUEUED_SIGNAL = 32 };

/* All that the kernel fills in of a siginfo. */
struct kept_info {
    int number; /* 0: vacant */
    int rest[11];
};

static _Thread_local struct {
    uint64_t blocked; /* by us, and not by the program */
    struct kept_info infos[4];
} deferred;

static struct kept_info *kept_for(int number)
{
    for (size_t i = 0; i < COUNT_OF(deferred.infos); i++)
        if (deferred.infos[i].number == number)
            return &deferred.infos[i];
    return NULL;
}

bool signal_defer(const siginfo_t *info, ucontext_t *context, uint64_t companions)
{
    uint64_t mask;
    uint64_t handlers_mask;
    if (SYS(rt_sigprocmask, SIG_BLOCK, &companions, &handlers_mask, sizeof mask) < 0)
        return false;
    struct kept_info *kept = kept_for(info->si_signo) ? NULL : kept_for(0);
    if (!kept || SYS(tgkill, SYS(getpid), SYS(gettid), info->si_signo) < 0) {
        SYS(rt_sigprocmask, SIG_SETMASK, &handlers_mask, NULL, sizeof mask);
        return false;
    }
    memcpy(kept, info, sizeof *kept);
    memcpy(&mask, &context->uc_sigmask, sizeof mask);
    deferred.blocked |= companions & ~mask;
    mask |= companions;
    memcpy(&context->uc_sigmask, &mask, sizeof mask);
    return true;
}

void signal_recognise(siginfo_t *info)
{
    struct kept_info *kept = kept_for(info->si_signo);
    if (likely(!kept))
        return;
    struct kept_info arrived = {0};
    /* One that was queued ahead of our copy waits for that in its turn. */
    if (info->si_signo >= FIRST_QUEUED_SIGNAL &&
        (info->si_code != SI_TKILL || info->si_pid != SYS(getpid)))
        memcpy(&arrived, info, sizeof arrived);
    memcpy(info, kept, sizeof *kept);
    *kept = arrived;
}

void signals_release(void)
{
    uint64_t blocked = deferred.blocked;
    if (!blocked)
        return;
    deferred.blocked = 0;
    SYS(rt_sigprocmask, SIG_UNBLOCK, &blocked, NULL, sizeof blocked);
    /* What has not come by now never will: it is ignored, or this is a forked child. */
    for (size_t i = 0; i < COUNT_OF(deferred.infos); i++)
        if (deferred.infos[i].number && (blocked & signal_bit(deferred.infos[i].number)))
            deferred.infos[i].number = 0;
}
