/* busy_threads COUNT: that many threads named "busy" replace blocks of 100 and 5,000 bytes, their
 * own and each other's, until the input ends. Prints "ready", and at the end how many blocks and
 * bytes they allocated. The main thread blocks SIGUSR1, so that it lands among the allocations. */
#include "tests/hazards/hazard.h"

#include <stdatomic.h>

enum { MAX_THREADS = 16, SLOTS = 512 };

static _Atomic(void *) slots[SLOTS];
static atomic_long allocations;
static atomic_long allocated_bytes;
static atomic_bool stop;
static pthread_barrier_t started;

static void *replace_blocks(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    long count = 0;
    long bytes = 0;
    pthread_setname_np(pthread_self(), "busy");
    for (; !stop; count++) {
        long size = count % 8 ? 100 : 5000;
        free(atomic_exchange(&slots[rand_r(&seed) % SLOTS], malloc((size_t)size)));
        bytes += size;
        if (count == 0)
            pthread_barrier_wait(&started);
    }
    allocations += count;
    allocated_bytes += bytes;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    unsigned count = argc == 2 ? (unsigned)atoi(argv[1]) : 0;
    CHECK(count > 0 && count <= MAX_THREADS);
    pthread_barrier_init(&started, NULL, count + 1);
    for (uintptr_t i = 0; i < count; i++)
        threads[i] = start_thread(replace_blocks, (void *)i);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_barrier_wait(&started);
    say("ready");

    await_end_of_input();
    stop = true;
    for (unsigned i = 0; i < count; i++)
        join(threads[i]);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
    dprintf(STDOUT_FILENO, "%ld blocks, %ld bytes\n", allocations, allocated_bytes);
    return 0;
}
