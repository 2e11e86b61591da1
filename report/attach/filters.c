#include "report/attach/filters.h"

#include "report/attach/tracee.h"
#include "stats/host/filter_rules.h"
#include "stats/host/sys.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define CURE "; start the program with 'heaptally run' instead"
#define CALL(name, ...)                         \
    {                                           \
#name,                                  \
        {                                       \
            SYS_##name, .args = { __VA_ARGS__ } \
        }                                       \
    }

enum { SOME_FD = 3, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, FROM_FILE = MAP_PRIVATE | MAP_FIXED };

/* Ours, the loader's, and the library's before it knows the filters. */
static const struct {
    const char *name;
    struct seccomp_data call;
} needed[] = {
    CALL(restart_syscall, 0),
    CALL(rt_sigreturn, 0),
    CALL(rt_sigprocmask, SIG_BLOCK),
    CALL(rt_sigpending, 0),
    CALL(getpid, 0),
    CALL(gettid, 0),
    CALL(tgkill, 0),
    CALL(futex, 0),
    CALL(memfd_create, 0, MFD_CLOEXEC),
    CALL(openat, (uint64_t)AT_FDCWD, 1, O_RDONLY | O_CLOEXEC),
    CALL(read, SOME_FD),
    CALL(pread64, SOME_FD),
    CALL(fstat, SOME_FD),
    CALL(newfstatat, SOME_FD),
    CALL(close, SOME_FD),
    CALL(mmap, 0, PAGE_BYTES, PROT_READ | PROT_WRITE, ANONYMOUS),
    CALL(mmap, 0, PAGE_BYTES, PROT_READ | PROT_EXEC, FROM_FILE, SOME_FD),
    CALL(mprotect, 0, PAGE_BYTES, PROT_READ | PROT_WRITE),
    CALL(munmap, 0),
    CALL(madvise, 0, PAGE_BYTES, MADV_WIPEONFORK),
    CALL(brk, 0),
};

static const char *punished_call(filter_rules rules)
{
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        struct seccomp_data call = needed[i].call;
        call.arch = cpu_facts.audit_arch;
        uint32_t action = rules_judge(rules, &call);
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO)
            return needed[i].name;
    }
    return NULL;
}

static bool judge_each(pid_t thread, GString *spelt, GError **error)
{
    struct sock_filter code[BPF_MAXINSNS];
    long count;
    for (long i = 0; (count = ptrace(PTRACE_SECCOMP_GET_FILTER, thread, i, code)) >= 0; i++) {
        filter_rules rules = {code, (size_t)count};
        const char *name = punished_call(rules);
        if (name)
            return fail(error, "its system call filter would kill it for calling %s" CURE, name);
        size_t used = spelt->len;
        rules_spell(rules, g_string_set_size(spelt, used + rules_spelt_bytes(rules))->str + used);
    }
    return errno == ENOENT ||
           fail(error, "its system call filter cannot be read: %s" CURE, g_strerror(errno));
}

static bool may_read_filters(void)
{
    return status_number(getpid(), "Seccomp") == SECCOMP_MODE_DISABLED &&
           (status_mask(getpid(), "CapEff") >> CAP_SYS_ADMIN & 1);
}

/* As in one container. What lets us run lets it load a library. */
static bool has_only_our_filters(pid_t thread)
{
    return status_number(getpid(), "Seccomp") == SECCOMP_MODE_FILTER &&
           status_number(getpid(), "Seccomp_filters") == status_number(thread, "Seccomp_filters") &&
           status_number(getpid(), "NoNewPrivs") == status_number(thread, "NoNewPrivs");
}

/* Only a stopped thread's can be read. */
static enum stop_result read_of(const struct target *target, pid_t thread, GString *spelt,
                                GError **error)
{
    struct tracee tracee;
    enum stop_result result = tracee_stop(&tracee, target, thread, error);
    if (result != STOPPED)
        return result;
    bool is_allowed = judge_each(thread, spelt, error);
    if (!is_allowed)
        tracee_start_sleep_again(&tracee);
    tracee_release(&tracee);
    return is_allowed ? STOPPED : STOP_FAILED;
}

/* Threads with as many filters are taken to have the same. */
static enum stop_result read_all(const struct target *target, GHashTable *counts_read,
                                 GString *spelt, GError **error)
{
    g_autoptr(GArray) threads = target_threads(target);
    g_autoptr(GHashTable) missed = g_hash_table_new(NULL, NULL);
    FOR_EACH_ITEM (const pid_t, thread, threads) {
        int64_t mode = status_number(*thread, "Seccomp");
        if (mode <= SECCOMP_MODE_DISABLED || has_only_our_filters(*thread))
            continue;
        void *count = GINT_TO_POINTER(status_number(*thread, "Seccomp_filters"));
        if (mode == SECCOMP_MODE_STRICT || !may_read_filters()) {
            fail(error, mode == SECCOMP_MODE_STRICT
                            ? "its system call filter would kill it for nearly any call" CURE
                            : "it has a system call filter, which might kill it, and which only "
                              "root on the host can read; use sudo there");
            return STOP_FAILED;
        }
        enum stop_result result = g_hash_table_contains(counts_read, count)
                                      ? STOPPED
                                      : read_of(target, *thread, spelt, error);
        if (result == STOP_FAILED)
            return result;
        g_hash_table_add(result == STOPPED ? counts_read : missed, count);
        if (result == STOPPED)
            g_hash_table_remove(missed, count);
    }
    return g_hash_table_size(missed) ? STOP_MISSED : STOPPED;
}

bool filters_allow_visit(const struct target *target, GString *spelt, GError **error)
{
    enum { ATTEMPTS = 100, PAUSE_US = 10000 };
    g_autoptr(GHashTable) counts_read = g_hash_table_new(NULL, NULL);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        enum stop_result result = read_all(target, counts_read, spelt, error);
        if (result != STOP_MISSED)
            return result == STOPPED;
        g_usleep(PAUSE_US);
    }
    return fail(error, "its system call filter cannot be read while it is blocked in a write; try "
                       "again later");
}
