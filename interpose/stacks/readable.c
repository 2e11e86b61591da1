#include "interpose/stacks/readable.h"

#include "interpose/platform/environment.h"
#include "interpose/platform/fork.h"
#include <errno.h>
#include <string.h>

#include <sys/auxv.h>
#include <sys/uio.h>

/* Nothing else is mapped this close below the first thread's stack, where a probe would make the
 * stack grow. */
enum { LONGEST_EXTENSION_BYTES = 64 * MIB };

static const void *first_thread;

bool copy_if_readable(void *copy, uintptr_t address, size_t bytes)
{
    struct iovec to = {copy, bytes};
    struct iovec from = {(void *)address, bytes};
    long copied = SYS(process_vm_readv, SYS(gettid), &to, 1, &from, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied == (long)bytes;
    /* Under a filter. */
    if (!is_readable(address) || !is_readable(address + bytes - 1))
        return false;
    memcpy(copy, from.iov_base, bytes);
    return true;
}

void own_stack_start(void)
{
    first_thread = __builtin_thread_pointer();
}

/* The kernel puts its random bytes above the first thread's frames, and glibc puts another thread's
 * descriptor above that thread's. */
static uintptr_t stack_top(void)
{
    const void *thread = __builtin_thread_pointer();
    bool is_first = is_attached() ? SYS(gettid) == own_pid : thread == first_thread;
    return is_first ? getauxval(AT_RANDOM) : (uintptr_t)thread;
}

bool own_stack_extend(struct own_stack *stack, uintptr_t sp)
{
    struct range seen = stack->seen;
    if (!seen.end)
        seen.start = seen.end = stack_top();
    if (sp >= seen.end || sp <= stack->gap || seen.start - sp > LONGEST_EXTENSION_BYTES)
        return false;
    for (uintptr_t page = page_of(sp) + PAGE_BYTES; page < page_of(seen.start);
         page += PAGE_BYTES) {
        if (!is_readable(page)) {
            stack->gap = page;
            return false;
        }
    }
    stack->seen = (struct range){page_of(sp), seen.end};
    return true;
}
