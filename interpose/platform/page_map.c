/* Files in /proc come first: a system call filter may kill the program for a rarer call. */
#include "interpose/platform/page_map.h"

#include "interpose/platform/environment.h"
#include "stats/host/procfs.h"

#include <sys/uio.h>

enum { SWAPPED_BIT = 62, PRESENT_BIT = 63 };

static int memory_fd;

static bool is_unfiltered(void)
{
    return procfs_read_status(0).seccomp_mode == 0;
}

void page_map_open(struct page_map *map)
{
    map->fd = sys_open_at(AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY, 0);
    /* mincore takes a swapped page for an unused one. */
    map->is_usable = map->fd >= 0 || (is_unfiltered() && procfs_read_status(0).swapped_kib == 0);
    map->count = 0;
}

void page_map_close(struct page_map *map)
{
    if (map->fd >= 0)
        SYS(close, map->fd);
}

/* Returns how many entries it has read. */
static size_t read_entries(struct page_map *map, uintptr_t page, size_t count)
{
    if (map->fd >= 0) {
        long bytes = SYS(pread64, map->fd, map->entries, count * sizeof *map->entries,
                         page * sizeof *map->entries);
        return (size_t)larger(bytes, 0) / sizeof *map->entries;
    }
    unsigned char resident[PAGES_AT_ONCE] = {0};
    if (SYS(mincore, page * PAGE_BYTES, count * PAGE_BYTES, resident) < 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        map->entries[i] = (uint64_t)resident[i] << PRESENT_BIT;
    return count;
}

enum page_state page_map_state(struct page_map *map, uintptr_t address, uintptr_t end)
{
    uintptr_t page = address / PAGE_BYTES;
    if (map->is_usable && page - map->first_page >= map->count) {
        map->first_page = page;
        map->count =
            read_entries(map, page, lower((end - 1) / PAGE_BYTES - page + 1, PAGES_AT_ONCE));
    }
    if (map->count == 0)
        return PAGE_RESIDENT;
    uint64_t entry = map->entries[page - map->first_page];
    if (entry >> PRESENT_BIT)
        return PAGE_RESIDENT;
    return entry >> SWAPPED_BIT ? PAGE_SWAPPED : PAGE_UNUSED;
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
    memory_fd = sys_open_at(AT_FDCWD, "/proc/thread-self/mem", O_RDONLY, 0);
    return memory_fd >= 0 || ((shim_settings.leaks || is_unfiltered()) &&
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
