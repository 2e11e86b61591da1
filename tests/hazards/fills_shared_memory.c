/* Takes all that is left of a small /dev/shm, then allocates in 100 new threads at once. No SIGBUS
 * may arrive. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

enum { THREADS = 100, STACK_BYTES = 128 * KIB };

static pthread_barrier_t all_started;

static void *allocate(void *unused)
{
    churn(100);
    leave_live(10, 4001);
    pthread_barrier_wait(&all_started);
    return unused;
}

static void fill_shared_memory(void)
{
    static const char page[4096];
    struct statvfs space;
    CHECK(statvfs("/dev/shm", &space) == 0 && space.f_blocks * space.f_frsize <= 64 * MIB);
    int file = open("/dev/shm", O_TMPFILE | O_WRONLY, S_IRWXU);
    while (write(file, page, sizeof page) > 0)
        continue;
    CHECK(errno == ENOSPC);
}

int main(void)
{
    /* Stacks of its own, since glibc keeps a block for each stack that it caches. */
    static _Alignas(64) char stacks[THREADS][STACK_BYTES];
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    churn(10);
    fill_shared_memory();
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS) == 0);
    CHECK(pthread_attr_init(&attributes) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_attr_setstack(&attributes, stacks[i], STACK_BYTES) == 0);
        CHECK(pthread_create(&threads[i], &attributes, allocate, NULL) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    /* They are globals, so what the threads left on them would hide blocks from a leak scan. */
    explicit_bzero(stacks, sizeof stacks);
    say("went on with shared memory full");
    return 0;
}
