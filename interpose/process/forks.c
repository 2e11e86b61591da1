#include "interpose/process/forks.h"

#include "interpose/heap/allocator.h"
#include "interpose/heap/inheritance.h"
#include "interpose/heap/thread.h"
#include "interpose/loader/next.h"
#include "interpose/platform/fork.h"
#include "stats/host/digits.h"
#include "stats/host/probe.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

/* A bit for each fork that is under way, since a signal that cannot wait may start another. */
static _Thread_local uint32_t was_inside;

/* popen allocates under a lock that glibc's fork takes after ours of the allocator, from 2.41 on
 * and in some vendors' older releases. Nothing else can take that lock, so this one stands for it.
 */
WIPED_ON_FORK static struct lock popen_lock;
static _Thread_local int popen_lock_depth;

static void hold_popen_lock(void)
{
    if (popen_lock_depth++ == 0)
        lock_take(&popen_lock);
}

void forks_release(void)
{
    if (popen_lock_depth == 1)
        lock_release(&popen_lock);
    popen_lock_depth--;
}

bool forks_hold_for_popen(void)
{
    /* Until 2.29, popen forks, and so would wait for another fork's handlers. */
    enum { FIRST_THAT_SPAWNS = 29 };
    const char *minor = next.libc_version() + strlen("2.");
    bool is_needed = allocator.around_fork && digits_read(&minor) >= FIRST_THAT_SPAWNS;
    if (is_needed)
        hold_popen_lock();
    return is_needed;
}

void forks_before_bare(void)
{
    bool is_inside = self.inside;
    shim_hold_signals();
    was_inside = was_inside << 1 | is_inside;
    inheritance_prepare();
}

/* fork takes the lock on stdio's list of files, whose holder may be waiting for a thread that is in
 * malloc, or be stopped by a signal that this thread is about to get too. So it is taken before the
 * allocator's locks, as glibc does, and before signals have to wait. */
static void before_fork(void)
{
    hold_popen_lock();
    if (!__libc_single_threaded)
        _IO_list_lock();
    forks_before_bare();
    if (allocator.around_fork)
        allocator.around_fork(BEFORE_FORK);
}

void forks_after(bool is_child)
{
    if (is_child)
        fork_note_child();
    else
        inheritance_forget();
    if (allocator.around_fork)
        allocator.around_fork(is_child ? IN_CHILD : IN_PARENT);
    int fork_errno = errno;
    bool stays_inside = was_inside & 1;
    was_inside >>= 1;
    if (!stays_inside)
        shim_step_out();
    errno = fork_errno;
}

static void in_parent(void)
{
    if (!__libc_single_threaded)
        _IO_list_unlock();
    forks_release();
    forks_after(false);
}

static void in_child(void)
{
    if (!__libc_single_threaded)
        _IO_list_resetlock();
    forks_release();
    forks_after(true);
}

void forks_boot(void)
{
    next.__register_atfork(before_fork, in_parent, in_child, NULL);
}

/* What pthread_atfork calls. Booting first keeps our handlers the oldest. */
EXPORTED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                               void *owner)
{
    shim_boot();
    return next.__register_atfork(prepare, parent, child, owner);
}

EXPORTED pid_t _Fork(void)
{
    shim_boot();
    if (!next._Fork) /* a program that probes for it has found ours */
        return fork();
    forks_before_bare();
    pid_t pid = next._Fork();
    forks_after(pid == 0);
    return pid;
}

bool system_call_forks(long number, long first_argument)
{
    /* clone3's flags are the first word of its arguments. */
    if (number == SYS_clone3 && is_readable((uintptr_t)first_argument))
        return !(*(const uint64_t *)first_argument & CLONE_VM);
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone && !(first_argument & CLONE_VM);
}

struct child_start {
    int (*function)(void *argument);
    void *argument;
};

static int start_child(void *context)
{
    const struct child_start *start = context;
    forks_after(true);
    return start->function(start->argument);
}

EXPORTED int clone(int (*function)(void *argument), void *stack, int flags, void *argument, ...)
{
    va_list list;
    va_start(list, argument);
    void *parent_id = va_arg(list, void *);
    void *storage = va_arg(list, void *);
    void *child_id = va_arg(list, void *);
    va_end(list);
    shim_boot();
    if (!function || (flags & (CLONE_VM | CLONE_SETTLS)))
        return next.clone(function, stack, flags, argument, parent_id, storage, child_id);
    forks_before_bare();
    int pid = next.clone(start_child, stack, flags, &(struct child_start){function, argument},
                         parent_id, storage, child_id);
    forks_after(false);
    return pid;
}
