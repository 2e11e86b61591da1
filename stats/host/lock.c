#include "stats/host/lock.h"

#include "stats/host/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <time.h>

enum { FREE, HELD, HELD_WITH_SLEEPERS };
enum { SPINS = 100 };

bool lock_try(struct lock *lock)
{
    uint32_t expected = FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

static bool take(struct lock *lock, const struct timespec *patience)
{
    for (int i = 0; i < SPINS; i++) {
        if (lock->state == FREE && lock_try(lock))
            return true;
        sys_spin_once();
    }
    while (atomic_exchange(&lock->state, HELD_WITH_SLEEPERS) != FREE) {
        if (SYS(futex, &lock->state, FUTEX_WAIT_PRIVATE, HELD_WITH_SLEEPERS, patience) ==
            -ETIMEDOUT)
            return false;
    }
    return true;
}

void lock_take(struct lock *lock)
{
    take(lock, NULL);
}

bool lock_take_within(struct lock *lock, int seconds)
{
    return take(lock, &(struct timespec){.tv_sec = seconds});
}

void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, FREE) == HELD_WITH_SLEEPERS)
        SYS(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
