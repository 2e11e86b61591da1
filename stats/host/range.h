/* Stretches of an address space. */
#pragma once

#include "stats/host/sys.h"

struct range {
    uintptr_t start;
    uintptr_t end;
};

static inline uintptr_t page_of(uintptr_t address)
{
    return address / PAGE_BYTES * PAGE_BYTES;
}

static inline uintptr_t lower(uintptr_t a, uintptr_t b)
{
    return a < b ? a : b;
}

static inline uintptr_t higher(uintptr_t a, uintptr_t b)
{
    return a > b ? a : b;
}
