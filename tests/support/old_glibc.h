/* What the programs use that a glibc before 2.35 may lack. tests.mk includes this before each. */
#pragma once

#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#define AT_MINSIGSTKSZ 51
#ifndef SYS_landlock_create_ruleset
#define SYS_landlock_create_ruleset 444
#endif

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define tgkill(process, thread, signal) ((int)syscall(SYS_tgkill, process, thread, signal))
#endif

#if !__GLIBC_PREREQ(2, 33) && !defined(__cplusplus)
static inline struct mallinfo2 widened_mallinfo(void)
{
    struct mallinfo info = mallinfo();
    return (struct mallinfo2){.arena = (unsigned)info.arena,
                              .hblkhd = (unsigned)info.hblkhd,
                              .uordblks = (unsigned)info.uordblks,
                              .fordblks = (unsigned)info.fordblks,
                              .keepcost = (unsigned)info.keepcost};
}
#define mallinfo2() widened_mallinfo()
#endif

#if !__GLIBC_PREREQ(2, 34)
static inline pid_t fork_without_handlers(void)
{
    return (pid_t)syscall(SYS_clone, 17 /* SIGCHLD */, 0, 0, 0, 0);
}
#define _Fork fork_without_handlers
#define closefrom(first) syscall(SYS_close_range, first, ~0U, 0)
#define execveat(...) ((int)syscall(SYS_execveat, __VA_ARGS__))
#endif

/* The C++ library's headers name these, and no program calls them. */
#if !__GLIBC_PREREQ(2, 30) && defined(__cplusplus)
extern "C" int pthread_cond_clockwait(...);
extern "C" int pthread_mutex_clocklock(...);
#endif
