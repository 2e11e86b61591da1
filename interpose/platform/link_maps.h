/* _dl_find_object for a glibc before 2.35, which lacks it.
 *
 * dl_iterate_phdr will not do: malloc must not wait for the loader's lock, which a forked child may
 * find taken for ever. So the loader's list is read with no lock, and the loader is kept from
 * freeing an entry meanwhile. Objects in other namespaces, from dlmopen, are not found.
 */
#pragma once

#include "stats/basics.h"

#include <dlfcn.h>

/* A constant, unless the build is for an old glibc. */
static inline bool link_maps_are_needed(void)
{
#ifdef _dl_find_object
    return !_dl_find_object;
#else
    return false;
#endif
}

/* Reads the headers of the object that it finds, so that must not be unloaded meanwhile. */
int link_maps_find_object(void *address, struct dl_find_object *found);

/* For any address. */
bool link_maps_cover(uintptr_t address);

/* The loader must call this before it frees a block. It may wait for the two above. */
void link_maps_before_free(const void *block);

static inline bool is_in_loaded_object(uintptr_t address)
{
    struct dl_find_object found;
    return link_maps_are_needed() ? link_maps_cover(address)
                                  : _dl_find_object((void *)address, &found) == 0;
}
