#include "stats/host/lock.h"

#include "stats/host/sys.h"

#include <linux/futex.h>
#include <stdatomic.h>

enum { FREE, HELD, HELD_WITH_SLEEPERS };
enum { SPINS = 100 };

bool lock_try(struct lock *lock)
{
    uint32_t expected = FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

void lock_take(struct lock *lock)
{
    for (int i = 0; i < SPINS; i++) {
        if (lock->state == FREE && lock_try(lock))
            return;
        __builtin_ia32_pause();
    }
    while (atomic_exchange(&lock->state, HELD_WITH_SLEEPERS) != FREE)
        SYS(futex, &lock->state, FUTEX_WAIT_PRIVATE, HELD_WITH_SLEEPERS);
}

void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, FREE) == HELD_WITH_SLEEPERS)
        SYS(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
