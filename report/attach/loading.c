#include "report/attach/loading.h"

#include "report/launch/library.h"
#include "report/same_file.h"
#include "stats/host/sys.h"
#include "stats/settings/attach_request.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process in a container may have no way to the file. */
static bool is_within_reach(pid_t pid, const char *path)
{
    g_autofree char *within_root = g_strdup_printf("/proc/%d/root%s", pid, path);
    return lead_to_one_file(path, within_root);
}

bool loan_prepare(struct loan *loan, struct libraries *libraries, GError **error)
{
    Dwfl_Module *libc = libraries->of_kind[LIBRARY_LIBC];
    bool is_old = !library_symbol(libc, "dlopen", NULL);
    *loan = (struct loan){
        .libraries = libraries,
        .signal_return = libraries_find_signal_return(libraries),
        .mmap = library_symbol(libc, "__mmap", NULL),
        .munmap = library_symbol(libc, "__munmap", NULL),
        .memfd_create = library_symbol(libc, "memfd_create", NULL),
        .close = library_symbol(libc, "__close_nocancel", NULL),
        .dlopen = library_symbol(libc, is_old ? "__libc_dlopen_mode" : "dlopen", NULL),
        .dladdr = library_symbol(libc, is_old ? "_dl_addr" : "dladdr", NULL),
        .keeps_errors = !is_old,
    };
    g_autofree char *path = library_find(ATTACH_LIBRARY, error);
    if (!path)
        return false;
    g_strlcpy(loan->path, path, sizeof loan->path);
    loan->next_way = is_within_reach(libraries->target->pid, path) ? FROM_PATH : FROM_COPY;
    return (loan->signal_return && loan->mmap && loan->munmap && loan->memfd_create &&
            loan->close && loan->dlopen && loan->dladdr) ||
           fail(error, "its glibc is older than 2.28");
}

bool loan_is_current(const struct loan *loan, GError **error)
{
    char byte;
    return target_read(loan->libraries->target, loan->dlopen, &byte, sizeof byte) ||
           fail(error, "it has become another program meanwhile; try again");
}

bool loader_is_free(const struct loan *loan)
{
    return tracee_call(
        loan->tracee,
        &(struct remote_call){loan->dladdr, .arguments = {0, loan->room}, .only_locks = true});
}

static bool call_with_text(const struct loan *loan, struct remote_call *call, const char *text)
{
    call->arguments[0] = loan->room;
    return strlen(text) < LOAN_ROOM_BYTES &&
           target_write(loan->libraries->target, loan->room, text, strlen(text) + 1) &&
           tracee_call(loan->tracee, call);
}

static void load_from(struct loan *loan, const char *path)
{
    struct remote_call open = {loan->dlopen, .arguments = {[1] = RTLD_NOW}};
    call_with_text(loan, &open, path);
    loan->cause = open.last_error;
    /* The program must find no error of ours. A success forgets it, while dlerror would set errno.
     */
    if (loan->keeps_errors)
        tracee_call(loan->tracee, &(struct remote_call){loan->dlopen, .arguments = {0, RTLD_LAZY}});
}

static bool fill(struct loan *loan, int64_t their_fd)
{
    g_autofree char *copy =
        g_strdup_printf("/proc/%d/fd/%ld", loan->libraries->target->pid, their_fd);
    g_autoptr(GMappedFile) file = g_mapped_file_new(loan->path, FALSE, NULL);
    AUTO_CLOSED int fd = file ? open(copy, O_WRONLY | O_CLOEXEC) : -1;
    bool is_filled =
        fd >= 0 && write(fd, g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) ==
                       (ssize_t)g_mapped_file_get_length(file);
    loan->cause = errno;
    return is_filled;
}

static void load_copy(struct loan *loan)
{
    struct remote_call create = {loan->memfd_create, .arguments = {[1] = MFD_CLOEXEC}};
    if (!call_with_text(loan, &create, ATTACH_LIBRARY) || (loan->cause = create.last_error))
        return;
    /* The loader goes by names, so this is none that the program may use for a file of its own. */
    g_autofree char *name = g_strdup_printf("/proc/self/fd/../fd/%ld", create.first_result);
    if (fill(loan, create.first_result))
        load_from(loan, name);
    tracee_call(loan->tracee,
                &(struct remote_call){loan->close, .arguments = {(uint64_t)create.first_result}});
}

void load_library(struct loan *loan)
{
    if (loan->next_way++ == FROM_PATH)
        load_from(loan, loan->path);
    else
        load_copy(loan);
}

bool may_load_library(const struct loan *loan, GError **error)
{
    if (loan->next_way != NO_WAY_LEFT)
        return true;
    if (loan->cause == ENOENT)
        return fail(error, "it sees neither %s nor /proc; mount one of them in its root",
                    loan->path);
    if (loan->cause)
        return fail(error, "it cannot load " ATTACH_LIBRARY ": %s", g_strerror(loan->cause));
    return fail(error, "its loader refuses " ATTACH_LIBRARY ", as its glibc is older than this "
                       "build's or it has no thread-local storage left; for the first, use the "
                       "portable archive");
}
