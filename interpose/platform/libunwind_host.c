#include "interpose/platform/libunwind_host.h"

#include <sys/mman.h>
#include <sys/syscall.h>

/* It knows pages only as the unit in which its pools grow. */
enum { POOL_UNIT_BYTES = KIB };

static struct scratch *source;

void libunwind_use_memory(struct scratch *memory)
{
    source = memory;
}

void *libunwind_malloc(size_t bytes)
{
    return scratch_take(source, 1, bytes);
}

void *libunwind_calloc(size_t count, size_t bytes)
{
    return scratch_take(source, count, bytes);
}

void *libunwind_mmap(void *hint, size_t bytes)
{
    (void)hint;
    void *memory = libunwind_malloc(bytes);
    return memory ? memory : MAP_FAILED;
}

void *libunwind_mmap64(void *hint, size_t bytes)
{
    return libunwind_mmap(hint, bytes);
}

long libunwind_syscall(long number, void *first, size_t second)
{
    return number == SYS_mmap ? (long)libunwind_mmap(first, second) : -1;
}

int libunwind_getpagesize(void)
{
    return POOL_UNIT_BYTES;
}

/* The size of a page is all that it asks. */
long libunwind_sysconf(int name)
{
    (void)name;
    return POOL_UNIT_BYTES;
}

int *libunwind_errno(void)
{
    static int own;
    return &own;
}

long libunwind_absent(void)
{
    return 0;
}
