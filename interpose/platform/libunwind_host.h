/* What the shim's private copy of libunwind has in place of libc.
 *
 * Its calls of FUNCTION come to libunwind_FUNCTION, or else to libunwind_absent. So it has no
 * descriptor, lock, signal mask or system call, and one thread at a time may run it.
 *
 * As it comes, it cannot run inside malloc. It exports _Unwind_*, which breaks pthread_cancel in
 * C++; checks memory by writing to a pipe that the program may close; finds tables under the
 * loader's lock; leaves its own locks held in a forked child; and keeps a cache past dlclose.
 */
#pragma once

#include "stats/host/scratch.h"

/* Where its memory comes from: some 40 KB, taken once. */
void libunwind_use_memory(struct scratch *memory);

void *libunwind_malloc(size_t bytes);
void *libunwind_calloc(size_t count, size_t bytes);
void *libunwind_mmap(void *hint, size_t bytes);
void *libunwind_mmap64(void *hint, size_t bytes);
long libunwind_syscall(long number, void *first, size_t second);
int libunwind_getpagesize(void);
long libunwind_sysconf(int name);
int *libunwind_errno(void) __asm__("libunwind___errno_location");

/* Does nothing, and returns 0 or NULL. */
long libunwind_absent(void);
