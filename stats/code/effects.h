/* What a function does with its arguments, and with the block that it gets from one call. */
#pragma once

#include "stats/code/instruction.h"

/* What a value is made of: a set of these, and of the function's arguments in the lowest bits. */
typedef uint16_t sources;

enum {
    ANY_ARGUMENT = (1 << ARGUMENTS) - 1,
    THE_BLOCK = 1 << ARGUMENTS,
    IN_THE_BLOCK = THE_BLOCK << 1, /* an address that was worked out from the block's */
    FROM_MEMORY = THE_BLOCK << 2,
};

struct effects {
    sources returned;
    sources filled; /* the addresses at which it stores anything but zeros */
    sources sizes;  /* what it asks an allocator for */
    /* An allocator that stores the block through its first argument, as posix_memalign does. */
    bool answers_in_place;
    bool never_returns;
};

/* The effects of the C and C++ libraries' functions that a wrapper is likely to call. NULL for any
 * other symbol. */
const struct effects *effects_of_import(const char *symbol);
