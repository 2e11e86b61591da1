/* A mutex that needs no libc. Zeroed, it is free. Not recursive. */
#pragma once

#include "stats/basics.h"

struct lock {
    _Atomic uint32_t state;
};

void lock_take(struct lock *lock);

/* Gives up once the lock has been held that long without a break. */
bool lock_take_within(struct lock *lock, int seconds);

bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);
