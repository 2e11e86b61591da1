/* The automatic phases, and every way in which a process can leave of its own accord. */
#include "interpose/process/exit.h"

#include "interpose/dump/dump.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/loader/next.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "interpose/process/filters.h"
#include "interpose/process/record_start.h"
#include "interpose/scan/leaks.h"
#include "stats/count/phases.h"
#include "stats/count/tasks.h"

#include <errno.h>

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *owner);
int __cxa_at_quick_exit(void (*handler)(void *), void *owner);

static main_function *program_main;
static int quick_exit_status;
static _Thread_local bool becoming_daemon;

static void switch_phase(struct arena *arena, void *is_exit)
{
    const char *name = *(bool *)is_exit ? "exit" : "main";
    if (shared_swap(&automatic_phase, name) != name)
        scope_switch_phase(arena, name, *(bool *)is_exit);
}

static inline __attribute__((always_inline)) void note_exit_point(void)
{
    if (shim_settings.leaks && dump_is_possible())
        cpu_save_registers(&exit_point);
}

static int enter_main(int count, char **arguments, char **environment)
{
    shim_work_on_arena(switch_phase, &(bool){false});
    int status = program_main(count, arguments, environment);
    note_exit_point();
    return status;
}

EXPORTED int __libc_start_main(main_function *main, int count, char **arguments, void (*init)(void),
                               void (*fini)(void), void (*loader_fini)(void), void *stack_end)
{
    shim_boot();
    program_main = main;
    return next.__libc_start_main(enter_main, count, arguments, init, fini, loader_fini, stack_end);
}

static void begin_exit(void *unused)
{
    (void)unused;
    if (is_vfork_child() || !shim_start())
        return;
    if (!record_is_stuck())
        shim_work_on_arena(switch_phase, &(bool){true});
    if (lineage.is_root && !image.run_pid)
        console_hold();
}

/* As when a thread ends: a task is counted only at its end. */
static void end_tasks(struct arena *arena, void *unused)
{
    (void)unused;
    tasks_end_all(arena);
}

static void finish(int status)
{
    if (!exit_point.stack_pointer)
        note_exit_point(); /* libc called exit itself */
    if (is_vfork_child() || !shim_start())
        return;
    if (self.thread->arena.scopes.task_depth > 0 && !record_is_stuck())
        shim_work_on_arena(end_tasks, NULL);
    dump_at_exit(status);
}

static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    finish(status);
}

static void after_quick_exit_handlers(void *unused)
{
    (void)unused;
    finish(quick_exit_status);
}

/* Exit handlers run newest first, and the one that runs the libraries' destructors is registered
 * after this. A thread-local destructor runs before them all, even when libc calls exit itself. */
__attribute__((constructor)) static void register_for_exit(void)
{
    static bool registered;
    int program_errno = errno;
    struct thread *thread = registered ? NULL : shim_enter();
    if (thread) {
        registered = true;
        on_exit(after_exit_handlers, NULL);
        __cxa_at_quick_exit(after_quick_exit_handlers, NULL);
        __cxa_thread_atexit_impl(begin_exit, NULL, &program_main);
        shim_leave(thread);
    }
    errno = program_errno;
}

EXPORTED void exit(int status)
{
    shim_boot();
    note_exit_point();
    register_for_exit(); /* a library's constructor may exit before ours has run */
    begin_exit(NULL);
    next.exit(status);
    __builtin_unreachable();
}

static inline __attribute__((always_inline)) void begin_quick_exit(int status)
{
    shim_boot();
    note_exit_point();
    quick_exit_status = status;
    register_for_exit();
    begin_exit(NULL);
}

EXPORTED void quick_exit(int status)
{
    begin_quick_exit(status);
    next.quick_exit(status);
    __builtin_unreachable();
}

/* It runs the destructors of thread-local objects too. */
EXPORTED void old_quick_exit(int status)
{
    begin_quick_exit(status);
    next.old_quick_exit(status);
    __builtin_unreachable();
}
OLD_VERSION(quick_exit, QUICK_EXIT_VERSION);

EXPORTED void _exit(int status)
{
    shim_boot();
    note_exit_point();
    finish(status);
    filters_leave_with_child();
    next._exit(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) ALIAS_OF(_exit);

/* The parent's handlers run even if the fork has failed, and only errno tells. */
static void before_fork(void)
{
    if (becoming_daemon)
        errno = 0;
}

static void in_parent_after_fork(void)
{
    children_expect_unnamed();
    if (becoming_daemon && errno == 0)
        finish(0);
}

void exit_boot(void)
{
    next.__register_atfork(before_fork, in_parent_after_fork, NULL, NULL);
}

/* It ends the parent by a call that no wrapper sees, so a fork handler saves the profile. */
EXPORTED int daemon(int keep_folder, int keep_streams)
{
    int program_errno = errno;
    shim_boot();
    becoming_daemon = true;
    int result = next.daemon(keep_folder, keep_streams);
    becoming_daemon = false;
    if (result == 0)
        errno = program_errno;
    return result;
}
