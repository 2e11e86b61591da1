/* Files in /proc come first: a system call filter may kill the program for a rarer call. */
#include "interpose/platform/page_map.h"

#include "interpose/platform/sandbox.h"
#include "stats/host/procfs.h"

#include <sys/uio.h>

static int memory_fd;

static bool is_unfiltered(void)
{
    return sandbox_allows(SYS_mincore, 0);
}

void page_map_open(struct page_map *map)
{
    map->fd = procfs_open(0, "pagemap");
    /* mincore takes a swapped page for an unused one. */
    map->is_usable = map->fd >= 0 || (is_unfiltered() && procfs_read_status(0).swapped_kib == 0);
    map->count = 0;
}

void page_cache_open(struct page_map *cache)
{
    cache->fd = -1;
    cache->is_usable = is_unfiltered();
    cache->count = 0;
}

bool page_is_cached(struct page_map *cache, uintptr_t address, uintptr_t end)
{
    return page_map_state(cache, address, end) == PAGE_RESIDENT && cache->count > 0;
}

bool memory_open(void)
{
    char sample;
    memory_fd = procfs_open(0, "mem");
    return memory_fd >= 0 || (sandbox_allows(SYS_process_vm_readv, 0) &&
                              memory_peek(&sample, (uintptr_t)&memory_fd, sizeof sample));
}

void memory_close(void)
{
    if (memory_fd >= 0)
        SYS(close, memory_fd);
}

bool memory_peek(void *copy, uintptr_t address, size_t bytes)
{
    if (memory_fd >= 0)
        return SYS(pread64, memory_fd, copy, bytes, address) == (long)bytes;
    struct iovec to = {copy, bytes};
    struct iovec from = {(void *)address, bytes};
    return SYS(process_vm_readv, SYS(gettid), &to, 1, &from, 1, 0) == (long)bytes;
}
