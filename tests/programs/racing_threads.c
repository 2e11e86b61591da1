/* Four threads that each fill and empty a table, so the peak depends on how they overlap.
 * Usage: racing_threads ROUNDS */
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCKS = 1000, BLOCK_BYTES = 500 };

static long rounds;

static void *fill_and_empty(void *unused)
{
    void *blocks[BLOCKS];
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(BLOCK_BYTES);
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[i]);
    }
    return unused;
}

int main(int count, char **arguments)
{
    rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, fill_and_empty, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
