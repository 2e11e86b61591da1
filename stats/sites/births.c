#include "stats/sites/births.h"

uint64_t *births_add_leaf(struct births *births, uint64_t key)
{
    lock_take(&births->lock);
    uint64_t *leaf = (uint64_t *)map_get(&births->leaves, key);
    if (!leaf) {
        leaf = scratch_take(&births->memory, 1 << BIRTH_LEAF_BITS, sizeof *leaf);
        if (leaf && !map_put(&births->leaves, key, (uintptr_t)leaf))
            leaf = NULL;
    }
    lock_release(&births->lock);
    return leaf;
}
