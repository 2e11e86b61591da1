/* The loader gives each new thread a table with an entry for every module that has thread-local
 * storage. One entry is there only for the shim, so it is not the program's. The table is the only
 * array of this width that the loader takes from calloc.
 */
#pragma once

#include "stats/basics.h"

#include <dlfcn.h>
#include <link.h>

enum { STORAGE_ENTRY_BYTES = 16, MOST_LOADER_BYTES = MIB };

static inline bool may_be_in_loader(uintptr_t address)
{
    return address - _r_debug.r_ldbase < MOST_LOADER_BYTES;
}

static inline bool is_in_loader(uintptr_t address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 &&
           found.dlfo_link_map->l_addr == _r_debug.r_ldbase;
}
