/* Here `mmap` and the others are the shim's. */
#include "interpose/attach/entries.h"
#include "interpose/attach/gate.h"
#include "interpose/platform/call_arguments.h"

#include <stdarg.h>
#include <sys/syscall.h>

static void leave_if_entered(const bool *has_entered)
{
    if (*has_entered)
        gate_leave();
}

/* The function to call. If it is the shim's, the gate is left as the caller returns. */
#define CHOOSE(name, is_wanted)                                                                 \
    __attribute__((cleanup(leave_if_entered))) const bool counts = (is_wanted) && gate_enter(); \
    __typeof__(name) *chosen = counts ? (name) : originals.name

void *gated_mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    CHOOSE(mmap, true);
    return chosen(address, bytes, protection, flags, fd, offset);
}

int gated_munmap(void *start, size_t bytes)
{
    CHOOSE(munmap, true);
    return chosen(start, bytes);
}

void *gated_mremap(void *old_start, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = va_arg(rest, void *);
    va_end(rest);
    CHOOSE(mremap, true);
    return chosen(old_start, old_bytes, new_bytes, flags, wanted);
}

int gated_mprotect(void *start, size_t bytes, int protection)
{
    CHOOSE(mprotect, true);
    return chosen(start, bytes, protection);
}

int gated_pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    CHOOSE(pkey_mprotect, true);
    return chosen(start, bytes, protection, key);
}

int gated_madvise(void *start, size_t bytes, int advice)
{
    CHOOSE(madvise, true);
    return chosen(start, bytes, advice);
}

int gated_brk(void *new_end)
{
    CHOOSE(brk, true);
    return chosen(new_end);
}

void *gated_sbrk(intptr_t bytes)
{
    CHOOSE(sbrk, true);
    return chosen(bytes);
}

int gated_prctl(int option, ...)
{
    long given[4];
    va_list rest;
    va_start(rest, option);
    read_arguments(rest, given, COUNT_OF(given));
    va_end(rest);
    CHOOSE(prctl, true);
    return chosen(option, given[0], given[1], given[2], given[3]);
}

/* Any other call may block for ever, or fork. */
static bool concerns_shim(long number)
{
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_mprotect || number == SYS_pkey_mprotect || number == SYS_madvise ||
           number == SYS_prctl || number == SYS_seccomp;
}

long gated_syscall(long number, ...)
{
    long given[6];
    va_list rest;
    va_start(rest, number);
    read_arguments(rest, given, COUNT_OF(given));
    va_end(rest);
    CHOOSE(syscall, concerns_shim(number));
    return chosen(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
