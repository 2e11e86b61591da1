#include "stats/host/page_window.h"

enum { EXCLUSIVE_BIT = 56, SWAPPED_BIT = 62, PRESENT_BIT = 63 };

void page_map_close(struct page_map *map)
{
    if (map->fd >= 0)
        SYS(close, map->fd);
}

static uintptr_t number_of_page(uintptr_t address)
{
    return address >> __builtin_ctzl(kernel_page_bytes());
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
    if (SYS(mincore, page * kernel_page_bytes(), count * kernel_page_bytes(), resident) < 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        map->entries[i] = (uint64_t)resident[i] << PRESENT_BIT;
    return count;
}

enum page_state page_map_state(struct page_map *map, uintptr_t address, uintptr_t end)
{
    uintptr_t page = number_of_page(address);
    if (map->is_usable && page - map->first_page >= map->count) {
        map->first_page = page;
        map->count =
            read_entries(map, page, lower(number_of_page(end - 1) - page + 1, PAGES_AT_ONCE));
    }
    if (map->count == 0)
        return PAGE_RESIDENT;
    uint64_t entry = map->entries[page - map->first_page];
    if (entry >> PRESENT_BIT)
        return PAGE_RESIDENT;
    return entry >> SWAPPED_BIT ? PAGE_SWAPPED : PAGE_UNUSED;
}

bool page_map_may_be_zeroes(const struct page_map *map, uintptr_t address)
{
    size_t index = number_of_page(address) - map->first_page;
    return index >= map->count || !(map->entries[index] >> EXCLUSIVE_BIT & 1);
}
