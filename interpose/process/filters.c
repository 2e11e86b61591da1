/* Noticing that the program installs a system call filter. From then on the shim only counts: the
 * record is left for `heaptally run` or `heaptally report` to turn into a profile. */
#include "interpose/dump/dump.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/loader/next.h"
#include "interpose/mapped/calls.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "stats/host/sys.h"

#include <linux/seccomp.h>
#include <stdarg.h>

enum { MAX_ARGUMENTS = 6 };

static void read_arguments(va_list list, long *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arguments[i] = va_arg(list, long);
}

/* While it still can be done safely: start the record, and say where the figures will be. */
static void enter_sandbox(void)
{
    if (!dump_is_possible())
        return;
    struct thread *thread = shim_enter();
    if (thread && lineage.is_root && !image.run_pid && !shim_settings.quiet) {
        char text[160];
        struct writer line = writer_to_text(text, sizeof text);
        write_format(&line,
                     "heaptally: the program filters its system calls, so there will be no "
                     "summary; run: heaptally report %d\n",
                     own_pid);
        console_write(text);
    }
    sandbox_enter();
    if (thread)
        shim_leave(thread);
}

/* A filter of NULL only asks what the kernel supports. So do flags that it refuses, with which
 * libseccomp probes for the call itself. */
static bool seccomp_installs_filter(unsigned operation, unsigned flags, long filter)
{
    return operation <= SECCOMP_SET_MODE_FILTER &&
           (filter != 0 || (operation == SECCOMP_SET_MODE_STRICT && flags == 0));
}

static bool prctl_installs_filter(int option, long mode, long filter)
{
    return option == PR_SET_SECCOMP && (filter != 0 || mode == SECCOMP_MODE_STRICT);
}

EXPORTED int prctl(int option, ...)
{
    long given[4];
    va_list list;
    va_start(list, option);
    read_arguments(list, given, COUNT_OF(given));
    va_end(list);
    shim_boot();
    if (prctl_installs_filter(option, given[0], given[1]))
        enter_sandbox();
    int result = next.prctl(option, given[0], given[1], given[2], given[3]);
    if (result == 0 && option == PR_SET_NAME)
        thread_follow_renaming(pthread_self(), (const char *)given[0]);
    return result;
}

/* libc has no function for seccomp(2), so libseccomp comes this way. */
EXPORTED long syscall(long number, ...)
{
    long given[MAX_ARGUMENTS];
    va_list list;
    va_start(list, number);
    read_arguments(list, given, COUNT_OF(given));
    va_end(list);
    shim_boot();
    if (number == SYS_landlock_restrict_self && (int)given[0] >= 0)
        dump_expect_confinement();
    if ((number == SYS_seccomp &&
         seccomp_installs_filter((unsigned)given[0], (unsigned)given[1], given[2])) ||
        (number == SYS_prctl && prctl_installs_filter((int)given[0], given[1], given[2])))
        enter_sandbox();
    return mapping_calls_pass_on(number, given, CALLER);
}
