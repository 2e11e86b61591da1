/* Noticing that the program installs a system call filter. If that forbids files, the record is
 * left for `heaptally run` or `heaptally report` to turn into a profile. */
#include "interpose/process/filters.h"

#include "interpose/dump/dump.h"
#include "interpose/heap/allocator.h"
#include "interpose/heap/threads.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/loader/next.h"
#include "interpose/mapped/calls.h"
#include "interpose/platform/call_arguments.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "interpose/platform/sandbox.h"
#include "interpose/process/forks.h"
#include "stats/host/pages.h"
#include "stats/host/probe.h"
#include "stats/host/sys.h"
#include "stats/strings.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>

enum { MAX_ARGUMENTS = 6, RECORD_ROOM_BYTES = 512 * KIB /* for a few thousand sites */ };

/* A call of prctl or seccomp that installs a filter. */
struct attempt {
    long number;
    long arguments[2];                /* those before the rules */
    const struct sock_fprog *program; /* NULL for strict mode */
};

static bool is_attempt(long number, const long *given, struct attempt *attempt)
{
    bool by_prctl = number == SYS_prctl && (int)given[0] == PR_SET_SECCOMP;
    if (!by_prctl && number != SYS_seccomp)
        return false;
    bool is_strict = by_prctl ? given[1] == SECCOMP_MODE_STRICT
                              : (unsigned)given[0] == SECCOMP_SET_MODE_STRICT &&
                                    (unsigned)given[1] == 0 && given[2] == 0;
    *attempt = (struct attempt){number, {given[0], given[1]}, is_strict ? NULL : (void *)given[2]};
    return is_strict || (given[2] && (by_prctl ? given[1] == SECCOMP_MODE_FILTER
                                               : (unsigned)given[0] == SECCOMP_SET_MODE_FILTER));
}

/* The kernel looks at the flags, the rules' address, the caller's rights and the rules, in that
 * order. So two calls that cannot succeed tell whether this one would, before anything is said. */
static bool is_bound_to_fail(const struct attempt *attempt)
{
    static struct sock_filter endless = BPF_STMT(BPF_LD | BPF_IMM, 0);
    const struct sock_fprog *program = attempt->program;
    const long *arguments = attempt->arguments;
    if (!program)
        return false;
    if (sys_call(attempt->number, arguments[0], arguments[1], 0, 0, 0, 0) == -EINVAL ||
        sys_call(attempt->number, arguments[0], arguments[1],
                 (long)&(struct sock_fprog){1, &endless}, 0, 0, 0) == -EACCES)
        return true;
    bool can_probe = is_readable((uintptr_t)&endless);
    if (can_probe && !(is_readable((uintptr_t)program) && is_readable((uintptr_t)program->filter)))
        return true;
    return program->len > BPF_MAXINSNS ||
           !rules_are_valid((filter_rules){program->filter, program->len});
}

static struct known_filter *copy_of(const struct sock_fprog *program)
{
    static struct known_filter forbids_all;
    static bool is_taken;
    size_t bytes = program ? program->len * sizeof *program->filter : 0;
    struct known_filter *filter = pages_map(sizeof *filter + bytes);
    if (!filter)
        return shared_swap(&is_taken, true) ? NULL : &forbids_all;
    if (program)
        filter->rules = (filter_rules){memcpy(filter + 1, program->filter, bytes), program->len};
    return filter;
}

static void say_where_figures_will_be(void)
{
    char text[160];
    struct writer line = writer_to_text(text, sizeof text);
    write_text(&line, "heaptally: the program filters its system calls, so there will be no ");
    if (own_record->backing.is_shared)
        write_format(&line, "summary; run: heaptally report %d\n", own_pid);
    else
        write_text(&line, "profile\n");
    if (lineage.is_root && !image.run_pid && !shim_settings.quiet)
        console_write(text);
}

__attribute__((constructor)) static void explain_inherited_filter(void)
{
    if (shim_start() && !sandbox_allows_files())
        say_where_figures_will_be();
}

/* Does now what the filter may forbid later. */
static void prepare_for(void *context)
{
    const struct known_filter *filter = context;
    bool ends_files = sandbox_allows_files() && !sandbox_would_allow_files(filter);
    if (ends_files)
        say_where_figures_will_be();
    /* glibc reads a file when a thread's heap first shrinks. The program may count on that being
     * over, so threads that come to glibc from the private jemalloc use its main heap. Those
     * that have come already have heaps of their own, which must then never shrink. */
    if (ends_files && allocator.native && allocator.native->is_the_systems) {
        next.mallopt(M_ARENA_MAX, 1);
        if (allocator.has_native_blocks && !__libc_single_threaded)
            next.mallopt(M_TRIM_THRESHOLD, INT_MAX);
    }
    if (!filter_allows(filter, SYS_mremap, 0, PAGE_BYTES) ||
        !(filter_allows(filter, SYS_futex, 0, FUTEX_WAKE_OP_PRIVATE) ||
          filter_allows(filter, SYS_rt_sigprocmask, SIG_BLOCK, 0))) {
        lock_take(&own_record->lock);
        backing_commit_ahead(&own_record->backing, RECORD_ROOM_BYTES);
        lock_release(&own_record->lock);
    }
}

static _Thread_local struct known_filter *childs_filter;

/* Returns NULL if there is nothing to withdraw should the call fail. */
static struct known_filter *expect_filter(long number, const long *given)
{
    struct attempt attempt;
    if (!is_attempt(number, given, &attempt) || is_bound_to_fail(&attempt))
        return NULL;
    bool is_child = is_vfork_child();
    struct known_filter *filter = copy_of(attempt.program);
    if (!filter)
        return NULL;
    struct thread *thread = is_child ? NULL : shim_enter();
    if (thread) {
        shim_call(thread, prepare_for, filter);
        shim_leave(thread);
    }
    sandbox_add(filter);
    if (is_child)
        childs_filter = filter;
    return filter;
}

void filters_leave_with_child(void)
{
    if (childs_filter)
        sandbox_withdraw(childs_filter);
    childs_filter = NULL;
}

size_t filters_room_for(char *const *environment)
{
    size_t count = 2;
    while (sandbox_entry_for_exec() && environment && *environment++)
        count++;
    return count;
}

char *const *filters_pass_on(char *const *environment, char **room)
{
    const char *entry = sandbox_entry_for_exec();
    const char *preload =
        entry && environment ? environment_value(environment, "LD_PRELOAD") : NULL;
    filters_leave_with_child();
    if (!preload || !*preload)
        return environment;
    char **end = room;
    for (; *environment; environment++)
        if (!starts_with(*environment, FILTERS_VARIABLE "="))
            *end++ = *environment;
    *end++ = (char *)entry;
    *end = NULL;
    return room;
}

static void before_prctl(int option, long argument)
{
    if (option == PR_SET_TSC && argument == PR_TSC_SIGSEGV)
        sandbox_forbid_clock();
}

EXPORTED int prctl(int option, ...)
{
    long given[5] = {option};
    va_list list;
    va_start(list, option);
    read_arguments(list, given + 1, COUNT_OF(given) - 1);
    va_end(list);
    shim_boot();
    before_prctl(option, given[1]);
    struct known_filter *filter = expect_filter(SYS_prctl, given);
    int result = next.prctl(option, given[1], given[2], given[3], given[4]);
    if (filter && result != 0)
        sandbox_withdraw(filter);
    if (result == 0 && option == PR_SET_NAME)
        thread_follow_renaming(pthread_self(), (const char *)given[1]);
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
    if (number == SYS_prctl)
        before_prctl((int)given[0], given[1]);
    struct known_filter *filter = expect_filter(number, given);
    bool forks = system_call_forks(number, given[0]);
    if (forks)
        forks_before_bare();
    long result = mapping_calls_pass_on(number, given, CALLER);
    if (forks)
        forks_after(result == 0);
    /* Anything else is a listener's descriptor, or a thread that could not be given the filter. */
    if (filter &&
        (result < 0 || (result > 0 && !(given[1] & (long)SECCOMP_FILTER_FLAG_NEW_LISTENER))))
        sandbox_withdraw(filter);
    return result;
}
