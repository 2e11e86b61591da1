/* Which memory can be read without a fault. Unwind tables can be wrong, so a walk trusts none. */
#pragma once

#include "interpose/platform/range.h"
#include "stats/host/probe.h"

/* For a few bytes at an address that may be garbage, in memory that may be going. */
bool copy_if_readable(void *copy, uintptr_t address, size_t bytes);

/* The stack that a thread was born with, as far down as it has been seen. Zeroed at first. */
struct own_stack {
    struct range seen;
    uintptr_t gap; /* an unreadable page below it, once one is found */
};

/* Called once, on the first thread. */
void own_stack_start(void);

/* Extends `seen` down to `sp`. False if that is on another stack: a coroutine's or a signal's. */
bool own_stack_extend(struct own_stack *stack, uintptr_t sp);
