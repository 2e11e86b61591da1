#include "interpose/platform/sandbox.h"

#include "interpose/platform/cpu.h"
#include "stats/host/clock.h"
#include "stats/host/pages.h"
#include "stats/host/procfs.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"
#include "stats/strings.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#define LONGEST_WAIT_NS (50 * MILLISECOND_NS)

/* A filter that suits any program that uses files is taken to allow these. */
// clang-format off
static const short ordinary_calls[] = {
    SYS_futex, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_rt_sigprocmask,
    SYS_rt_sigaction, SYS_clock_gettime, SYS_getpid, SYS_gettid, SYS_tgkill, SYS_sched_yield,
    SYS_read, SYS_prlimit64, SYS_sched_getaffinity, SYS_prctl, SYS_getppid, SYS_getcwd,
    SYS_readlinkat, SYS_geteuid, SYS_mkdirat, SYS_openat, SYS_fstat, SYS_newfstatat,
    SYS_faccessat, SYS_statfs, SYS_ftruncate, SYS_getdents64, SYS_pread64, SYS_pwrite64,
    SYS_renameat, SYS_unlinkat, SYS_close, SYS_write, SYS_renameat2, SYS_linkat,
    SYS_fcntl, SYS_ioctl, POLL_CALL, SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_symlinkat,
    SYS_lseek, SYS_getrandom,
};
// clang-format on
static const short leak_scan_calls[] = {SYS_rt_tgsigqueueinfo, SYS_nanosleep, SYS_process_vm_readv};

/* Without one of these, a profile would be left half written. */
static const struct seccomp_data saving_calls[] = {
    {SYS_openat, .args = {(uint64_t)AT_FDCWD, 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC}},
    {SYS_mmap, .args = {0, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS}},
    {SYS_write, .args = {3}},
    {SYS_read, .args = {3}},
    {SYS_close, .args = {3}},
    {.nr = SYS_mkdirat},
    {.nr = SYS_renameat2},
    {.nr = SYS_unlinkat},
    {.nr = SYS_fstat},
    {.nr = POLL_CALL},
    {.nr = SYS_geteuid},
    {.nr = SYS_getpid},
    {.nr = SYS_rt_sigprocmask},
};

static const struct known_filter *newest_filter;
static int64_t calls_under_way;
static bool had_filter_at_boot;
static bool has_unknown_filter;
static bool allows_leak_scan;
static bool forbids_files;
static bool is_counter_off;
static const char *entry_for_exec;
bool sandbox_forbids_clock;

static bool is_among(long number, const short *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (calls[i] == number)
            return true;
    return false;
}

static bool is_ordinary(const struct seccomp_data *call)
{
    return is_among(call->nr, ordinary_calls, COUNT_OF(ordinary_calls)) ||
           (call->nr == SYS_madvise && call->args[2] == MADV_DONTNEED) ||
           (allows_leak_scan && is_among(call->nr, leak_scan_calls, COUNT_OF(leak_scan_calls)));
}

enum verdict { ALLOWED, FAILS, PUNISHED };

/* Of this filter and the older ones. Each may bind only some threads, and is taken to bind all. */
static enum verdict judge(const struct known_filter *filter, struct seccomp_data *call)
{
    enum verdict verdict = ALLOWED;
    call->arch = CPU_AUDIT_ARCH;
    call->instruction_pointer = (uintptr_t)sys_call;
    for (; filter; filter = filter->older) {
        if (shared_read(&filter->is_withdrawn))
            continue;
        uint32_t action = filter->rules.rows ? rules_judge(filter->rules, call) : SECCOMP_RET_KILL;
        if (action == SECCOMP_RET_ERRNO)
            verdict = FAILS;
        else if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return PUNISHED;
    }
    return verdict;
}

static bool allows(struct seccomp_data *call)
{
    const struct known_filter *filters = shared_read(&newest_filter);
    if ((has_unknown_filter && !is_ordinary(call)) || judge(filters, call) != ALLOWED)
        return false;
    return call->nr != SYS_openat ||
           judge(filters, &(struct seccomp_data){SYS_close, .args = {3}}) == ALLOWED;
}

/* A filter that was installed without libc goes unseen. So the kernel is asked before a rare call.
 */
static bool is_rare_and_risky(long number)
{
    return !had_filter_at_boot && !shared_read(&newest_filter) &&
           !is_ordinary(&(struct seccomp_data){(int)number, .args[2] = MADV_DONTNEED}) &&
           cpu_system_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0, 0) > 0;
}

bool sandbox_allows(long number, long first_argument)
{
    return !is_rare_and_risky(number) &&
           allows(&(struct seccomp_data){(int)number, .args = {(uint64_t)first_argument}});
}

static COLD long call_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
    struct seccomp_data call = {(int)number, .args = {(uint64_t)a, (uint64_t)b, (uint64_t)c,
                                                      (uint64_t)d, (uint64_t)e, (uint64_t)f}};
    return allows(&call) ? cpu_system_call(number, a, b, c, d, e, f) : -EPERM;
}

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    /* A wait for a lock may be long, and a program with threads allows it. */
    bool is_counted = !__libc_single_threaded && number != SYS_futex;
    if (is_counted)
        __atomic_add_fetch(&calls_under_way, 1, __ATOMIC_SEQ_CST);
    long result = unlikely(has_unknown_filter || shared_read(&newest_filter))
                      ? call_if_allowed(number, a, b, c, d, e, f)
                      : cpu_system_call(number, a, b, c, d, e, f);
    if (is_counted)
        shared_add(&calls_under_way, -1);
    return result;
}

static int64_t coarse_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return timespec_ns(now);
}

/* A filter may bind all threads at once, one of which has just had a call allowed without it. One
 * that takes longer than this is in the kernel already, or will never return. */
static void await_calls_under_way(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (shared_read(&calls_under_way) <= 0)
        return;
    int64_t until_ns = coarse_ns() + LONGEST_WAIT_NS;
    while (shared_read(&calls_under_way) > 0 && coarse_ns() < until_ns)
        cpu_spin_once();
}

void sys_spin_once(void)
{
    cpu_spin_once();
}

static bool allow_files(const struct known_filter *filters)
{
    for (size_t i = 0; i < COUNT_OF(saving_calls); i++) {
        struct seccomp_data call = saving_calls[i];
        if (judge(filters, &call) != ALLOWED)
            return false;
    }
    return true;
}

bool filter_allows(const struct known_filter *filter, long number, long first, long second)
{
    struct seccomp_data call = {(int)number, .args = {(uint64_t)first, (uint64_t)second}};
    return judge(&(struct known_filter){.rules = filter->rules}, &call) == ALLOWED;
}

bool sandbox_would_allow_files(const struct known_filter *filter)
{
    return sandbox_allows_files() && allow_files(&(struct known_filter){.rules = filter->rules});
}

bool sandbox_allows_files(void)
{
    return !shared_read(&forbids_files);
}

void sandbox_forbid_clock(void)
{
    shared_write(&is_counter_off, true);
    shared_write(&sandbox_forbids_clock, true);
}

static bool punish_ordinary_calls(const struct known_filter *filters)
{
    for (size_t i = 0; i < COUNT_OF(saving_calls); i++) {
        struct seccomp_data call = saving_calls[i];
        if (judge(filters, &call) == PUNISHED)
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(ordinary_calls); i++)
        if (judge(filters, &(struct seccomp_data){.nr = ordinary_calls[i]}) == PUNISHED)
            return true;
    return judge(filters, &(struct seccomp_data){SYS_madvise, .args[2] = MADV_DONTNEED}) ==
           PUNISHED;
}

/* The kernel takes no longer entry than this. */
enum { MOST_ENTRY_BYTES = 128 * KIB };

static const char *spell(const struct known_filter *filters)
{
    static const char forbids_all[] = FILTERS_VARIABLE "=,";
    size_t bytes = sizeof forbids_all;
    for (const struct known_filter *filter = filters; filter; filter = filter->older)
        bytes += rules_spelt_bytes(filter->rules);
    char *entry = bytes <= MOST_ENTRY_BYTES ? pages_map(bytes) : NULL;
    if (!entry)
        return forbids_all;
    char *end = stpcpy(entry, FILTERS_VARIABLE "=");
    for (const struct known_filter *filter = filters; filter; filter = filter->older) {
        if (!filter->is_withdrawn)
            end = rules_spell(filter->rules, end);
    }
    return entry;
}

static void draw_conclusions(const struct known_filter *filters)
{
    /* Now, while memory can still be mapped. */
    bool may_exec = judge(filters, &(struct seccomp_data){.nr = SYS_execve}) == ALLOWED ||
                    judge(filters, &(struct seccomp_data){.nr = SYS_execveat}) == ALLOWED;
    shared_write(&entry_for_exec,
                 may_exec && punish_ordinary_calls(filters) ? spell(filters) : NULL);
    shared_write(&forbids_files, !allow_files(filters));
}

void sandbox_add(struct known_filter *filter)
{
    filter->older = shared_read(&newest_filter);
    do
        draw_conclusions(filter);
    while (!__atomic_compare_exchange_n(&newest_filter, &filter->older, filter, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    await_calls_under_way();
    /* Where the processor's counter is no good, libc makes this call. */
    if (!sandbox_allows(SYS_clock_gettime, CLOCK_MONOTONIC))
        shared_write(&sandbox_forbids_clock, true);
}

void sandbox_withdraw(struct known_filter *filter)
{
    shared_write(&filter->is_withdrawn, true);
    draw_conclusions(shared_read(&newest_filter));
    if (sandbox_allows(SYS_clock_gettime, CLOCK_MONOTONIC))
        shared_write(&sandbox_forbids_clock, shared_read(&is_counter_off));
}

void sandbox_forget_filters(void)
{
    newest_filter = NULL;
    has_unknown_filter = false;
}

const char *sandbox_entry_for_exec(void)
{
    return shared_read(&entry_for_exec);
}

/* The loader has just mapped memory, so that much is allowed. */
static void add_spelt_filters(const char *text)
{
    for (size_t letters; text[letters = strcspn(text, ",")]; text += letters + 1) {
        struct known_filter *filter = pages_map(sizeof *filter + letters / 2);
        if (!filter)
            return;
        uint8_t *code = (uint8_t *)(filter + 1);
        for (size_t i = 0; i < letters / 2; i++)
            code[i] = (uint8_t)(16 * (text[2 * i] - 'a') + text[2 * i + 1] - 'a');
        filter_rules rules = {(struct sock_filter *)code, letters / 2 / sizeof *rules.rows};
        if (rules_are_valid(rules))
            filter->rules = rules;
        sandbox_add(filter);
    }
}

/* A container's runtime, being privileged, gives its first process a filter that suits all kinds of
 * software and only fails the calls that it forbids. A sandbox for one program is made without. */
static bool has_only_containers_filter(struct procfs_status own, bool may_ask)
{
    if (own.forbids_new_privileges != 0)
        return false;
    struct procfs_status first = procfs_read_status(1);
    if (own.seccomp_filters >= 0)
        return first.seccomp_filters == own.seccomp_filters;
    /* Linux before 5.9 does not count them. But it takes this capability to add one in that way. */
    return may_ask && first.seccomp_mode == SECCOMP_MODE_FILTER &&
           SYS(prctl, PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0;
}

void sandbox_boot(char *const *environment, bool scans_for_leaks)
{
    const char *spelt = environment_value(environment, FILTERS_VARIABLE);
    allows_leak_scan = scans_for_leaks;
    /* The loader has just read files too. */
    struct procfs_status own = procfs_read_status(0);
    had_filter_at_boot = own.seccomp_mode != 0;
    has_unknown_filter = had_filter_at_boot && !has_only_containers_filter(own, !spelt);
    if (spelt && had_filter_at_boot)
        add_spelt_filters(spelt);
}
