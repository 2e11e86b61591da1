/* Says "ready", and then stays in one place until SIGUSR2. Exits with 0 only if
 * nothing else has disturbed it there. */
#include "tests/programs/stories.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONG_SECONDS = 1000, MUCH_BYTES = 1 << 20 };

static volatile sig_atomic_t is_over;

static void end(int number)
{
    is_over = number;
}

static void ready(void)
{
    puts("ready");
    (void)fflush(stdout);
}

static void require(int condition)
{
    if (!condition)
        err(1, "disturbed");
}

static void require_signal(long result)
{
    require(result == -1 && errno == EINTR && is_over);
}

static void sleeps(void)
{
    ready();
    require_signal(nanosleep(&(struct timespec){.tv_sec = LONG_SECONDS}, NULL));
}

static void reads(void)
{
    char byte;
    int ends[2];
    require(pipe(ends) == 0);
    ready();
    require_signal(read(ends[0], &byte, 1));
}

static void polls(void)
{
    ready();
    require_signal(poll(NULL, 0, 1000 * LONG_SECONDS));
}

static void epolls(void)
{
    struct epoll_event event;
    int set = epoll_create1(0);
    ready();
    require_signal(epoll_wait(set, &event, 1, 1000 * LONG_SECONDS));
}

static void suspends(void)
{
    sigset_t only;
    sigset_t none;
    sigset_t after;
    sigemptyset(&only);
    sigemptyset(&none);
    sigaddset(&only, SIGUSR2);
    sigprocmask(SIG_BLOCK, &only, NULL);
    ready();
    require_signal(sigsuspend(&none));
    sigprocmask(SIG_BLOCK, NULL, &after);
    require(sigismember(&after, SIGUSR2) == 1 && !sigismember(&after, SIGINT));
}

static void awaits_signal(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR2);
    sigprocmask(SIG_BLOCK, &only, NULL);
    ready();
    require(sigwaitinfo(&only, NULL) == SIGUSR2);
}

typedef double four_doubles __attribute__((vector_size(32)));

/* It makes no call, and keeps its sums in registers. */
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
#ifndef __clang__
__attribute__((optimize("O2")))
#endif
static int
adds_up(void)
{
    four_doubles sums = {0};
    long rounds = 0;
    for (; !is_over; rounds++)
        sums += (four_doubles){1, 2, 3, 4};
    double once = (double)rounds;
    return sums[0] == once && sums[1] == 2 * once && sums[2] == 3 * once && sums[3] == 4 * once;
}

static void computes(void)
{
    ready();
    errno = EDOM;
    require(adds_up() && errno == EDOM);
}

static void writes(void)
{
    static char much[MUCH_BYTES];
    int ends[2];
    require(pipe(ends) == 0);
    ready();
    require(write(ends[1], much, sizeof much) > 0 && is_over);
}

static void streams(void)
{
    static char much[MUCH_BYTES];
    int ends[2];
    require(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        while (read(ends[0], much, PIPE_BUF) > 0)
            continue;
        _exit(0);
    }
    require(write(ends[1], much, sizeof much) == sizeof much);
    ready();
    while (write(ends[1], much, sizeof much) == sizeof much && !is_over)
        continue;
    require(is_over);
}

static int compare_slowly(const void *a, const void *b)
{
    sleeps();
    return a < b;
}

static void sleeps_under_libc(void)
{
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare_slowly);
}

static int compare_after_timeout(const void *a, const void *b)
{
    struct epoll_event event;
    int set = epoll_create1(0);
    ready();
    require(epoll_wait(set, &event, 1, 500) == 0);
    return a < b;
}

static void times_out_under_libc(void)
{
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare_after_timeout);
    polls();
}

/* As a symbolizer does. */
static void reads_libc(void)
{
    Dl_info libc;
    require(dladdr((void *)(size_t)gnu_get_libc_version(), &libc));
    int fd = open(libc.dli_fname, O_RDONLY);
    require(mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0) !=
            MAP_FAILED);
    polls();
}

static void poll_in_handler(int number)
{
    (void)number;
    polls();
}

static void polls_in_a_handler(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    sigprocmask(SIG_BLOCK, &only, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = poll_in_handler}, NULL);
    kill(getpid(), SIGUSR1);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

static void forbid(unsigned number)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

static void forbids_opening(void)
{
    forbid(SYS_openat);
    sleeps();
}

static void forbids_restarting(void)
{
    forbid(SYS_restart_syscall);
    sleeps();
}

static void forbids_pending(void)
{
    forbid(SYS_rt_sigpending);
    sleeps();
}

static void forbids_uname(void)
{
    forbid(SYS_uname);
    sleeps();
}

int main(int count, char **arguments)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = end}, NULL);
    TELL_STORY(count, arguments, STORY(sleeps), STORY(reads), STORY(polls), STORY(epolls),
               STORY(suspends), STORY(awaits_signal), STORY(computes), STORY(writes),
               STORY(streams), STORY(reads_libc), STORY(times_out_under_libc),
               STORY(polls_in_a_handler), STORY(sleeps_under_libc), STORY(forbids_opening),
               STORY(forbids_restarting), STORY(forbids_pending), STORY(forbids_uname));
    return 0;
}
