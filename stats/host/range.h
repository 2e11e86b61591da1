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

static inline uintptr_t kernel_page_of(uintptr_t address)
{
    return address & ~(kernel_page_bytes() - 1);
}

static inline size_t in_kernel_pages(size_t bytes)
{
    return round_up(bytes, kernel_page_bytes());
}

static inline uintptr_t lower(uintptr_t a, uintptr_t b)
{
    return a < b ? a : b;
}

static inline uintptr_t higher(uintptr_t a, uintptr_t b)
{
    return a > b ? a : b;
}
