#include "interpose/platform/descriptors.h"

#include "interpose/platform/console.h"
#include "interpose/platform/cpu.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"

#include <linux/close_range.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

enum {
    /* A plain thread, which is all that emulators know; and no debugger hears of it. */
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                   CLONE_SYSVSEM | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_UNTRACED,
    WAITERS_STACK_BYTES = 768,
    MOST_YIELDS = 8,
};

struct errand {
    void (*work)(void *context);
    void *context;
    bool is_done;
};

static _Thread_local bool is_apart;

/* A copy of the program's descriptors would hold its pipes open and its locks taken. */
static bool take_own_table(void)
{
    long last_kept = larger(console_held_fd(), STDERR_FILENO);
    if (SYS(close_range, last_kept + 1, UINT32_MAX, CLOSE_RANGE_UNSHARE) < 0)
        return SYS(unshare, CLONE_FILES) == 0;
    if (last_kept > STDERR_FILENO + 1)
        SYS(close_range, STDERR_FILENO + 1, last_kept - 1, 0);
    return true;
}

static void run_errand(void *context)
{
    struct errand *errand = context;
    if ((errand->is_done = take_own_table()))
        errand->work(errand->context);
}

bool descriptors_apart(void (*work)(void *context), void *context)
{
    if (__libc_single_threaded || is_apart) {
        work(context);
        return true;
    }
    uint64_t all = UINT64_MAX;
    uint64_t mask;
    if (!sandbox_allows_files() || !sandbox_allows(SYS_clone, THREAD_FLAGS) ||
        !sandbox_allows(SYS_exit, 0) ||
        SYS(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof all) < 0)
        return false;
    struct errand errand = {work, context, false};
    int running_id = 0;
    is_apart = true;
    uintptr_t top = (cpu_stack_pointer() - WAITERS_STACK_BYTES) & ~(uintptr_t)15;
    long id = cpu_start_thread(run_errand, &errand, (void *)top, THREAD_FLAGS, &running_id);
    while (id > 0 && shared_read(&running_id))
        SYS(futex, &running_id, FUTEX_WAIT, id, NULL);
    /* The program may go on to count its threads, or to a call that needs it to have just one. */
    for (long pid = SYS(getpid), tries = 0; id > 0 && SYS(tgkill, pid, id, 0) == 0; tries++) {
        if (tries < MOST_YIELDS)
            SYS(sched_yield);
        else /* a real-time thread yields to no ordinary one */
            SYS(futex, &running_id, FUTEX_WAIT, 0,
                &(struct timespec){.tv_nsec = 20 * MICROSECOND_NS});
    }
    is_apart = false;
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return errand.is_done;
}
