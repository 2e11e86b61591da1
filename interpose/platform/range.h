/* Stretches of this process's memory, for code that reads it. */
#pragma once

#include "stats/host/range.h"

static inline bool range_holds_word(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end && range.end - address >= sizeof address;
}
