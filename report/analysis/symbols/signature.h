#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Whether a function takes a size and returns memory that has no type yet. Of an inlined one that
 * is all there is to know, since its code is mixed with its caller's. */
bool is_typed_as_allocator(Dwarf_Die *function);
