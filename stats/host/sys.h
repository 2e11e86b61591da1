/* System calls without libc, for code that runs inside another program.
 *
 * They leave errno alone, are never cancellation points, are safe in a signal handler, and cannot
 * be redirected by a program that defines its own open() or mmap(). A failure is -errno.
 */
#pragma once

#include "stats/basics.h"

#include <fcntl.h>
#include <sys/syscall.h>

#ifndef __x86_64__
#error "heaptally runs on x86-64 only"
#endif

enum { PAGE_BYTES = 4096 };

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* SYS(close, fd) makes the named call, with up to six arguments. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    sys_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline int sys_open_at(int folder, const char *path, int flags, int mode)
{
    return (int)SYS(openat, folder, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}
