#include "interpose/space/kernel.h"

#include "stats/host/digits.h"
#include "stats/host/procfs.h"

#include <string.h>

enum { SWAPPED_BIT = 62, PRESENT_BIT = 63 };

static bool is_zero(const char *status, const char *label)
{
    const char *field = strstr(status, label);
    if (!field)
        return false;
    field += strlen(label);
    return digits_read(&field) == 0;
}

/* It takes a swapped page for an unused one, and a filter may kill the program for it. */
static bool mincore_will_do(void)
{
    char status[PAGE_BYTES];
    return procfs_read(0, "status", status, sizeof status) > 0 && is_zero(status, "\nVmSwap:") &&
           is_zero(status, "\nSeccomp:");
}

void page_map_open(struct page_map *map)
{
    map->fd = sys_open_at(AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY, 0);
    map->is_usable = map->fd >= 0 || mincore_will_do();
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
