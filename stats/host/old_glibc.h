/* The code is written for glibc 2.35. When it is built against an older one, back to 2.28, the
 * Makefile includes this before every source. The result uses what a newer glibc has, if it is run
 * on one. */
#pragma once

#include <features.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

/* The kernel's numbers, which are the same on every processor. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
#ifndef SECCOMP_FILTER_FLAG_NEW_LISTENER
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if !__GLIBC_PREREQ(2, 32)
#include <pthread.h>

extern char __libc_single_threaded __attribute__((weak));

/* Each thread has a flag near the start of its descriptor. A new thread's is set before it runs,
 * but its creator's only after that, unless we do it. */
static inline int *old_glibc_has_threads(void)
{
#ifdef __x86_64__
    return (int *)pthread_self() + 6;
#else
    return (int *)pthread_self();
#endif
}

static inline int old_glibc_is_single_threaded(void)
{
    return __builtin_expect(&__libc_single_threaded != NULL, 1) ? __libc_single_threaded
                                                                : !*old_glibc_has_threads();
}

static inline void old_glibc_expect_threads(void)
{
    if (!&__libc_single_threaded)
        *old_glibc_has_threads() = 1;
}
#define __libc_single_threaded old_glibc_is_single_threaded()

extern int _sys_nerr;
extern const char *const _sys_errlist[];
#define strerrordesc_np(error) ((error) < _sys_nerr ? _sys_errlist[error] : NULL)
#endif

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};
struct mallinfo2 mallinfo2(void);
#endif

#if !__GLIBC_PREREQ(2, 34)
int _Fork(void);
int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
             int flags);
#endif

struct dl_find_object {
    unsigned long long dlfo_flags;
    void *dlfo_map_start;
    void *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long dlfo_reserved[7];
};
int _dl_find_object(void *address, struct dl_find_object *found) __attribute__((weak));
/* In interpose/platform/link_maps.c. */
int link_maps_find_object(void *address, struct dl_find_object *found);
#define _dl_find_object(address, found) \
    (_dl_find_object ? _dl_find_object(address, found) : link_maps_find_object(address, found))

#ifdef __cplusplus
}
#endif
