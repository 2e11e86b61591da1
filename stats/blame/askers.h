/* A function that may be a wrapper, and whom it was seen to allocate for. */
#pragma once

#include "stats/basics.h"

enum { MANY_ASKERS = 3 };

struct askers {
    size_t count;
    uint64_t keys[MANY_ASKERS];
};

static inline bool askers_are_many(const struct askers *askers)
{
    return askers->count == MANY_ASKERS;
}

static inline void askers_add(struct askers *askers, uint64_t key)
{
    for (size_t i = 0; i < askers->count; i++)
        if (askers->keys[i] == key)
            return;
    if (!askers_are_many(askers))
        askers->keys[askers->count++] = key;
}
