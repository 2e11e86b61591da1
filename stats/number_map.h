/* A hash map of numbers in private memory, which grows and never forgets a key.
 *
 * Any thread may look up at any time, without a lock. Writers take turns. Every write leaves the
 * map whole, so a forked child can go on with it. A zeroed struct is an empty map.
 */
#pragma once

#include "stats/basics.h"

#include <stdatomic.h>

struct map_slot {
    _Atomic uint64_t key;
    _Atomic uint64_t value;
};

struct number_map {
    /* The address of the slots, plus the logarithm of their number: one word, to be read whole. */
    _Atomic uintptr_t table;
    size_t count;
};

enum { MAP_BITS_MASK = 63 };

/* The top `bits` of a hash of `key`. */
static inline size_t hash_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* The slot that holds `key`, or the vacant one where it belongs. */
static inline struct map_slot *map_slot(uintptr_t table, uint64_t key, bool *found)
{
    unsigned bits = table & MAP_BITS_MASK;
    struct map_slot *slots = (struct map_slot *)(table - bits);
    for (size_t i = hash_bits(key, bits);; i = (i + 1) & (((size_t)1 << bits) - 1)) {
        uint64_t held = atomic_load_explicit(&slots[i].key, memory_order_acquire);
        *found = held == key;
        if (likely(*found) || !held)
            return &slots[i];
    }
}

/* Returns 0 for an unknown key. */
static inline uint64_t map_get(const struct number_map *map, uint64_t key)
{
    /* Slots that the map has outgrown are emptied, perhaps under our feet. */
    for (uintptr_t tried = 0, table; (table = map->table) != tried; tried = table) {
        bool found;
        const struct map_slot *slot = map_slot(table, key, &found);
        uint64_t value = found ? slot->value : 0;
        if (likely(value))
            return value;
    }
    return 0;
}

/* Adds or replaces. Neither number is 0. False without memory. */
bool map_put(struct number_map *map, uint64_t key, uint64_t value);
