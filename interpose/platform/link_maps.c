#include "interpose/platform/link_maps.h"

#include "interpose/platform/linkage.h"
#include "interpose/platform/segments.h"
#include "stats/host/clock.h"
#include "stats/host/probe.h"
#include "stats/host/shared.h"

#include <link.h>
#include <linux/futex.h>

enum { MOST_MAP_WORDS = 128, RECENT_MAPS = 512, RECENT_SHIFT = 14 };

/* The private fields of a link_map. */
struct headers_field {
    const Elf64_Phdr *rows;
    Elf64_Addr entry;
    Elf64_Half count;
};
static size_t headers_word, extent_word;

INTERNAL extern const Elf64_Ehdr __ehdr_start;

static const struct link_map *loader;
static const struct link_map *recent[RECENT_MAPS];
WIPED_ON_FORK static int readers;

static size_t word_with(const struct link_map *map, const void *value, size_t first)
{
    for (size_t i = first; i < MOST_MAP_WORDS; i++)
        if (((const void *const *)map)[i] == value)
            return i;
    return 0;
}

/* From our own entry, whose values are known. The first call comes before there are threads. */
static bool learn_layout(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map->l_addr == _r_debug.r_ldbase)
            loader = map;
        if (map->l_ld != _DYNAMIC)
            continue;
        headers_word = word_with(map, (const char *)&__ehdr_start + __ehdr_start.e_phoff, 0);
        extent_word = word_with(map, &__ehdr_start,
                                headers_word + sizeof(struct headers_field) / sizeof(void *));
    }
    return headers_word && extent_word;
}

static struct range extent_of(const struct link_map *map)
{
    const uintptr_t *words = (const uintptr_t *)map + extent_word;
    return (struct range){words[0], words[1]};
}

static struct segments segments_of(const struct link_map *map)
{
    const struct headers_field *headers = (const void *)((const uintptr_t *)map + headers_word);
    return (struct segments){map->l_addr, headers->rows, headers->count};
}

/* The kernel maps the program and the loader, and leaves the gaps in them free for others. */
static bool covers(const struct link_map *map, uintptr_t address)
{
    if (!map || address < extent_of(map).start || address >= extent_of(map).end)
        return false;
    struct segments segments = segments_of(map);
    return (map != loader && map != _r_debug.r_map) ||
           readable_segment(&segments, page_of(address)).end;
}

static const struct link_map *search(uintptr_t address)
{
    const struct link_map **slot = &recent[(address >> RECENT_SHIFT) % RECENT_MAPS];
    const struct link_map *map = shared_read(slot);
    if (covers(map, address))
        return map;
    for (map = _r_debug.r_map; map && !covers(map, address);)
        map = shared_read(&map->l_next);
    if (map)
        shared_write(slot, map);
    return map;
}

static const struct link_map *map_at(uintptr_t address)
{
    if (!(headers_word && extent_word) && !learn_layout())
        return NULL;
    /* This is asked from outside the shim, where a signal handler might not let a reader finish. */
    if (covers(loader, address))
        return loader;
    __atomic_add_fetch(&readers, 1, __ATOMIC_SEQ_CST);
    const struct link_map *map = search(address);
    shared_add(&readers, -1);
    return map;
}

bool link_maps_cover(uintptr_t address)
{
    return map_at(address) != NULL;
}

int link_maps_find_object(void *address, struct dl_find_object *found)
{
    const struct link_map *map = map_at((uintptr_t)address);
    if (!map)
        return -1;
    struct segments segments = segments_of(map);
    /* dlclose unmaps first, and a leak scan may have stopped it just then. */
    if (_r_debug.r_state == RT_DELETE && !is_readable((uintptr_t)segments.headers))
        return -1;
    *found = (struct dl_find_object){.dlfo_map_start = (void *)extent_of(map).start,
                                     .dlfo_map_end = (void *)extent_of(map).end,
                                     .dlfo_link_map = (struct link_map *)map};
    for (size_t i = 0; i < segments.header_count; i++)
        if (segments.headers[i].p_type == PT_GNU_EH_FRAME)
            found->dlfo_eh_frame = (void *)segment_bytes(&segments, &segments.headers[i]).start;
    return 0;
}

static void await_readers(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (int count; (count = shared_read(&readers)) > 0;)
        SYS(futex, &readers, FUTEX_WAIT_PRIVATE, count,
            &(struct timespec){.tv_nsec = 20 * MICROSECOND_NS});
}

/* An entry has left the list by now. One who found it there may still add it to the recent ones,
 * and another find it among those. */
void link_maps_before_free(const void *block)
{
    if (!block)
        return;
    await_readers();
    for (size_t i = 0; i < RECENT_MAPS; i++) {
        if (shared_read(&recent[i]) == block)
            shared_write(&recent[i], NULL);
    }
    await_readers();
}
