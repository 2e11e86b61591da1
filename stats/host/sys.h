/* System calls without libc, for code that runs inside another program.
 *
 * They leave errno alone, are never cancellation points, are safe in a signal handler, and cannot
 * be redirected by a program that defines its own open() or mmap(). A failure is -errno.
 */
#pragma once

#include "stats/basics.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <time.h>

/* The smallest page of any kernel, and the unit of our own tables. What is mapped, unmapped,
 * protected or advised must be whole pages of this kernel, which may be up to the largest. */
enum { PAGE_BYTES = 4096, LARGEST_PAGE_BYTES = 65536 };

/* By the name that no program wraps. */
int __getpagesize(void) __attribute__((const));

static inline size_t kernel_page_bytes(void)
{
    return (size_t)__getpagesize();
}

/* The shim defines these two in interpose/platform/sandbox.c, where a call that a filter might
 * punish is refused with -EPERM. Other programs get them from sys_libc.c. */
long sys_call(long number, long a, long b, long c, long d, long e, long f);
void sys_spin_once(void);

/* SYS(close, fd) makes the named call, with up to six arguments. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    sys_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline int sys_open_at(int folder, const char *path, int flags, int mode)
{
    return (int)SYS(openat, folder, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

/* Newer processors have only ppoll. A filter is likeliest to allow the call that libc makes. */
#ifdef SYS_poll
#define POLL_CALL SYS_poll
#else
#define POLL_CALL SYS_ppoll
#endif

static inline long sys_poll(struct pollfd *watched, long count, long patience_ms)
{
    struct timespec patience = {patience_ms / 1000, patience_ms % 1000 * MILLISECOND_NS};
    return sys_call(POLL_CALL, (long)watched, count,
                    POLL_CALL == SYS_ppoll ? (long)&patience : patience_ms, 0, 0, 0);
}

static inline void sys_close_if_open(const int *fd)
{
    if (*fd >= 0)
        SYS(close, *fd);
}

/* For a local descriptor, which is then closed as its block ends. */
#define AUTO_CLOSED __attribute__((cleanup(sys_close_if_open)))
