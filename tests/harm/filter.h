/* Builds seccomp filters that allow a list of system calls. */
#pragma once

#include "tests/harm/story.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

/* All that glibc's malloc needs after its first call, and a way to speak and to end. Of madvise it
 * needs only MADV_DONTNEED, which every filter allows. */
#define MALLOC_CALLS \
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_write, SYS_exit, SYS_exit_group

#ifdef __aarch64__
#define OWN_LOADER_CALLS SYS_faccessat
#define OWN_SERVICE_CALLS SYS_ppoll
#else
#if __GLIBC_PREREQ(2, 33)
#define OWN_LOADER_CALLS SYS_access, SYS_arch_prctl
#else
#define OWN_LOADER_CALLS \
    SYS_access, SYS_arch_prctl, SYS_stat, SYS_lseek, SYS_rt_sigaction, SYS_rt_sigprocmask
#endif
#define OWN_SERVICE_CALLS SYS_open, SYS_stat, SYS_poll, SYS_readlink, SYS_mkdir
#endif

/* What the loader and libc need to bring a program to main, and to its first malloc. */
#define LOADER_CALLS                                                                      \
    SYS_execve, SYS_openat, SYS_newfstatat, SYS_fstat, SYS_read, SYS_pread64, SYS_close,  \
        SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_prlimit64, SYS_getrandom, \
        OWN_LOADER_CALLS

#define THREAD_CALLS SYS_futex, SYS_rt_sigprocmask
#if __GLIBC_PREREQ(2, 41)
#define FORK_CALLS SYS_clone, SYS_set_robust_list, SYS_wait4, SYS_rt_sigprocmask
#else
#define FORK_CALLS SYS_clone, SYS_set_robust_list, SYS_wait4
#endif

/* With the loader's, what a service manager would allow a program that works with files. */
#define SERVICE_CALLS                                                                         \
    THREAD_CALLS, SYS_sched_yield, SYS_sched_getaffinity, SYS_rt_sigaction, SYS_rt_sigreturn, \
        SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_tgkill, SYS_clock_gettime, SYS_prctl,     \
        SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getcwd, SYS_statfs, \
        SYS_faccessat, SYS_lseek, SYS_pwrite64, SYS_ftruncate, SYS_fcntl, SYS_ioctl,          \
        SYS_getdents64, SYS_readlinkat, SYS_mkdirat, SYS_linkat, SYS_symlinkat, SYS_renameat, \
        SYS_renameat2, SYS_unlinkat, OWN_SERVICE_CALLS

struct filter {
    struct sock_filter steps[256];
    unsigned short length;
};

static inline void add_step(struct filter *filter, struct sock_filter step)
{
    CHECK(filter->length < COUNT_OF(filter->steps));
    filter->steps[filter->length++] = step;
}

static inline void load_word(struct filter *filter, unsigned offset)
{
    add_step(filter, (struct sock_filter){.code = BPF_LD | BPF_W | BPF_ABS, .k = offset});
}

static inline void skip_unless(struct filter *filter, unsigned value, unsigned char steps)
{
    add_step(filter, (struct sock_filter){.code = BPF_JMP | BPF_JEQ, .k = value, .jf = steps});
}

static inline void decide(struct filter *filter, unsigned verdict)
{
    add_step(filter, (struct sock_filter){.code = BPF_RET, .k = verdict});
}

#define CALLS(...) ((const int[]){__VA_ARGS__, -1})

static inline void allow(struct filter *filter, const int *calls)
{
    load_word(filter, offsetof(struct seccomp_data, nr));
    for (; *calls >= 0; calls++) {
        skip_unless(filter, (unsigned)*calls, 1);
        decide(filter, SECCOMP_RET_ALLOW);
    }
}

enum filter_scope { THIS_THREAD, ALL_THREADS };

/* Installs it, with a verdict for all other calls. The two scopes take the two ways to the kernel.
 */
static inline void install(struct filter *filter, unsigned otherwise, enum filter_scope scope)
{
    skip_unless(filter, SYS_madvise, 3);
    load_word(filter, offsetof(struct seccomp_data, args[2]));
    skip_unless(filter, MADV_DONTNEED, 1);
    decide(filter, SECCOMP_RET_ALLOW);
    decide(filter, otherwise);
    struct sock_fprog program = {filter->length, filter->steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (scope == THIS_THREAD)
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    else
        CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program));
}

static inline void confine(const int *calls, unsigned otherwise, enum filter_scope scope)
{
    struct filter filter = {0};
    allow(&filter, calls);
    install(&filter, otherwise, scope);
}
