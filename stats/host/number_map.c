#include "stats/host/number_map.h"

#include "stats/host/pages.h"
#include "stats/host/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_BITS = 8 };

static size_t capacity_of(uintptr_t table)
{
    return table ? (size_t)1 << (table & MAP_BITS_MASK) : 0;
}

static struct map_slot *slots_of(uintptr_t table)
{
    return (struct map_slot *)(table & ~(uintptr_t)MAP_BITS_MASK);
}

/* The slot that holds `key`, or the vacant one where it belongs. */
static struct map_slot *map_slot(uintptr_t table, uint64_t key, bool *found)
{
    unsigned bits = table & MAP_BITS_MASK;
    struct map_slot *slots = slots_of(table);
    for (size_t i = hash_bits(key, bits);; i = (i + 1) & (capacity_of(table) - 1)) {
        uint64_t held = slots[i].key;
        *found = held == key;
        if (*found || !held)
            return &slots[i];
    }
}

uint64_t map_search(const struct number_map *map, uint64_t key)
{
    /* Slots that the map has outgrown are emptied, perhaps under our feet. */
    for (uintptr_t tried = 0, table; (table = map->table) != tried; tried = table) {
        bool found;
        const struct map_slot *slot = map_slot(table, key, &found);
        uint64_t value = found ? slot->value : 0;
        if (value)
            return value;
    }
    return 0;
}

static bool store(uintptr_t table, uint64_t key, uint64_t value)
{
    bool found;
    struct map_slot *slot = map_slot(table, key, &found);
    atomic_store_explicit(&slot->value, value, memory_order_release);
    atomic_store_explicit(&slot->key, key, memory_order_release);
    return !found;
}

static bool grow(struct number_map *map)
{
    uintptr_t old = map->table;
    struct map_slot *old_slots = slots_of(old);
    unsigned bits = old ? (old & MAP_BITS_MASK) + 1 : FIRST_BITS;
    void *slots = pages_map(sizeof(struct map_slot) << bits);
    if (!slots)
        return false;
    pages_fill(slots, sizeof(struct map_slot) << bits);
    uintptr_t table = (uintptr_t)slots + bits;
    for (size_t i = 0; i < capacity_of(old); i++)
        if (old_slots[i].key)
            store(table, old_slots[i].key, old_slots[i].value);
    map->table = table;
    /* A reader may still be in the old slots, so they stay mapped, but empty. */
    if (map->is_private)
        pages_unmap(old_slots, capacity_of(old) * sizeof *old_slots);
    else if (old)
        SYS(madvise, old_slots, capacity_of(old) * sizeof *old_slots, MADV_DONTNEED);
    return true;
}

bool map_put(struct number_map *map, uint64_t key, uint64_t value)
{
    if (2 * map->count >= capacity_of(map->table) && !grow(map))
        return false;
    map->count += store(map->table, key, value);
    return true;
}

void map_visit(const struct number_map *map,
               void (*visit)(void *context, uint64_t key, uint64_t value), void *context)
{
    const struct map_slot *slots = slots_of(map->table);
    for (size_t i = 0; i < capacity_of(map->table); i++)
        if (slots[i].key)
            visit(context, slots[i].key, slots[i].value);
}

void map_release(struct number_map *map)
{
    pages_unmap(slots_of(map->table), capacity_of(map->table) * sizeof(struct map_slot));
    map->table = map->count = 0;
}

void map_clear(struct number_map *map)
{
    if (capacity_of(map->table) != 1 << FIRST_BITS)
        map_release(map);
    else
        memset(slots_of(map->table), 0, sizeof(struct map_slot) << FIRST_BITS);
    map->count = 0;
}
