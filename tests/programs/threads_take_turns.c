/* Four threads, all alive throughout, hold 8,000,000 bytes each in turn. */
#include "tests/hazards/hazard.h"

enum { THREADS = 4, BLOCKS = 8000, BLOCK_BYTES = 1000 };

static pthread_barrier_t together;

static void *take_turn(void *unused)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    static void *blocks[BLOCKS];
    pthread_setname_np(pthread_self(), "taker");
    pthread_barrier_wait(&together);
    pthread_mutex_lock(&turn);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(BLOCK_BYTES);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&together);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(take_turn, NULL);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    return 0;
}
