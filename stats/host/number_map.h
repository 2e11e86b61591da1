/* A hash map of numbers in private memory, which grows as needed.
 *
 * Any thread may look up at any time, without a lock. Writers take turns. Every write leaves the
 * map whole, so a forked child can go on with it. A zeroed struct is an empty map.
 */
#pragma once

#include "stats/hash.h"

#include <stdatomic.h>

struct map_slot {
    _Atomic uint64_t key;
    _Atomic uint64_t value;
};

struct number_map {
    /* The address of the slots, plus the logarithm of their number: one word, to be read whole. */
    _Atomic uintptr_t table;
    size_t count;
    bool is_private; /* nobody looks up while another writes, so outgrown slots are unmapped */
};

enum { MAP_BITS_MASK = 63 };

uint64_t map_search(const struct number_map *map, uint64_t key);

/* Returns 0 for an unknown key. Most keys are in the first slot that is tried. */
static inline uint64_t map_get(const struct number_map *map, uint64_t key)
{
    uintptr_t table = map->table;
    if (likely(table)) {
        unsigned bits = table & MAP_BITS_MASK;
        const struct map_slot *slot =
            (const struct map_slot *)(table - bits) + hash_bits(key, bits);
        uint64_t value = likely(slot->key == key) ? slot->value : 0;
        if (likely(value))
            return value;
    }
    return map_search(map, key);
}

/* Adds or replaces. Neither number is 0. False without memory. */
bool map_put(struct number_map *map, uint64_t key, uint64_t value);

/* Visits each key and value. Not while another thread writes. */
void map_visit(const struct number_map *map,
               void (*visit)(void *context, uint64_t key, uint64_t value), void *context);

/* These two are for a private map, and leave it empty. The first keeps a small map's memory. */
void map_clear(struct number_map *map);
void map_release(struct number_map *map);
