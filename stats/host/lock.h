/* A mutex that needs no libc. Zeroed, it is free. Not recursive. */
#pragma once

#include "stats/basics.h"

struct lock {
    _Atomic uint32_t state;
};

void lock_take(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);
