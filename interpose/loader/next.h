/* The definitions that the program would have called without us. Valid after shim_boot. */
#pragma once

#include "interpose/loader/objects.h"
#include "interpose/platform/linkage.h"
#include "interpose/platform/versions.h"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

/* Functions that no header declares. */
typedef int main_function(int count, char **arguments, char **environment);
int __libc_start_main(main_function *main, int count, char **arguments, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *owner);
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
void __libc_free(void *block);
void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
void dallocx(void *block, int flags);
__typeof__(posix_spawn) old_posix_spawn, old_posix_spawnp;
__typeof__(quick_exit) old_quick_exit;
#if !__GLIBC_PREREQ(2, 39)
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;
#endif

// clang-format off
#define NEXT_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(posix_memalign) X(malloc_usable_size) \
    X(mallinfo2) X(malloc_trim) X(mallopt) X(mallocx) X(rallocx) X(dallocx) \
    X(__libc_malloc) X(__libc_calloc) X(__libc_realloc) X(__libc_free) \
    X(__libc_memalign) X(__libc_valloc) X(__libc_pvalloc) \
    X(__libc_start_main) X(exit) X(quick_exit) X(_exit) X(daemon) X(_Fork) X(clone) X(__register_atfork) \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) \
    X(pidfd_spawn) X(pidfd_spawnp) X(popen) X(system) X(sigaction) X(sigaltstack) \
    X(mlockall) X(prctl) X(syscall) X(pthread_setname_np) X(pthread_setspecific) X(tss_set)
// clang-format on

/* One that nothing defines is NULL. */
struct next_functions {
#define X(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    NEXT_FUNCTIONS(X)
#undef X
    __typeof__(posix_spawn) *old_posix_spawn;
    __typeof__(posix_spawn) *old_posix_spawnp;
    __typeof__(quick_exit) *old_quick_exit;
    /* libc's own, whoever else defines them */
    __typeof__(aligned_alloc) *libc_aligned_alloc;
    __typeof__(gnu_get_libc_version) *libc_version;
};

INTERNAL extern struct next_functions next;

/* Fills in `next`, and binds the shim's own calls to libc, past any wrappers that the program has
 * for them: those may allocate, or may not be ready yet. */
void next_find(const struct objects *objects);

/* Finds one of them, and needs nothing of libc. */
void *next_function(const struct objects *objects, const char *name);
