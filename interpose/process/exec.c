/* The exec family. An image saves its profile first, since the next may not be profiled. */
#include "interpose/dump/dump.h"
#include "interpose/heap/thread.h"
#include "interpose/lineage/awaited.h"
#include "interpose/lineage/children.h"
#include "interpose/lineage/lineage.h"
#include "interpose/lineage/preload.h"
#include "interpose/loader/next.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/signal_mask.h"
#include "interpose/process/filters.h"
#include "stats/host/sys.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>

struct parting {
    enum { NOTHING_DONE, PROFILE_SAVED, NOTE_LEFT } farewell;
    struct process_id id;
};

/* Does what must be done before any exec, and returns what come_back must undo if that fails. */
static struct parting prepare(const char *path, char *const *environment)
{
    shim_boot();
    struct parting parting = {NOTHING_DONE, {0}};
    bool is_counting = shared_read(&own_stage) == STAGE_COUNTING && !is_vfork_child();
    bool drops_preload = preload_is_dropped(environment);
    if (drops_preload)
        preload_explain_drop(path, is_counting && lineage.is_root);
    if (is_counting) {
        dump_before_exec(path, drops_preload);
        parting.farewell = PROFILE_SAVED;
    } else if (lineage.layout && process_identify(0, &parting.id, NULL) == 0) {
        /* A child that has not touched the heap has nothing to save. But its parent may be gone
         * before the next image looks for it. */
        struct saved_signals signals = signals_block();
        children_expect_unnamed(); /* for the parent, whose memory a child of vfork has */
        lineage_leave_note(&parting.id, false, NO_IMAGE);
        awaited_add(parting.id.pid, path, drops_preload);
        signals_restore(signals);
        parting.farewell = NOTE_LEFT;
    }
    return parting;
}

static int come_back(struct parting parting, int result)
{
    if (parting.farewell == PROFILE_SAVED) {
        dump_undo_exec();
    } else if (parting.farewell == NOTE_LEFT) {
        lineage_remove_note(&parting.id);
        awaited_remove(parting.id.pid);
    }
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    shim_boot();
    /* Shells search the path by trying each folder. */
    if (SYS(faccessat, AT_FDCWD, path, F_OK) == -ENOENT)
        return next.execve(path, arguments, WITH_FILTERS(environment));
    struct parting parting = prepare(path, environment);
    return come_back(parting, next.execve(path, arguments, WITH_FILTERS(environment)));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    struct parting parting = prepare(file, environment);
    return come_back(parting, next.execvpe(file, arguments, WITH_FILTERS(environment)));
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    struct parting parting = prepare(arguments[0], environment);
    return come_back(parting, next.fexecve(fd, arguments, WITH_FILTERS(environment)));
}

EXPORTED int execveat(int folder, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    struct parting parting = prepare(path, environment);
    if (!next.execveat) /* a program that probes for it has found ours */
        return come_back(parting, (int)next.syscall(SYS_execveat, folder, path, arguments,
                                                    WITH_FILTERS(environment), flags));
    return come_back(parting,
                     next.execveat(folder, path, arguments, WITH_FILTERS(environment), flags));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

enum listed_form { WITH_PATH, WITH_ENVIRONMENT, WITH_SEARCH };

static int exec_listed(enum listed_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    char *const *environment = form == WITH_ENVIRONMENT ? va_arg(rest, char *const *) : environ;
    return (form == WITH_SEARCH ? execvpe : execve)(path, arguments, environment);
}

EXPORTED int execl(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = exec_listed(WITH_PATH, path, first, rest);
    va_end(rest);
    return result;
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = exec_listed(WITH_ENVIRONMENT, path, first, rest);
    va_end(rest);
    return result;
}

EXPORTED int execlp(const char *file, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = exec_listed(WITH_SEARCH, file, first, rest);
    va_end(rest);
    return result;
}
