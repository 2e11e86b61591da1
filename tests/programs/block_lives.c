/* Heap calls whose threads, durations or ages are known, as its argument names. */
#include "tests/programs/stories.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCKS = 1000, CALLS = 500000 };

static void *blocks[BLOCKS];

static void *consume(void *unused)
{
    pthread_setname_np(pthread_self(), "consumer");
    for (int i = 0; i < 700; i++)
        free(blocks[i]);
    for (int i = 0; i < 5; i++)
        blocks[i] = malloc(10000);
    return unused;
}

static void *produce(void *unused)
{
    pthread_t consumer;
    pthread_setname_np(pthread_self(), "producer");
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(100);
    pthread_create(&consumer, NULL, consume, NULL);
    pthread_join(consumer, NULL);
    for (int i = 700; i < 900; i++)
        free(blocks[i]);
    for (int i = 0; i < 5; i++)
        free(blocks[i]);
    return unused;
}

static void traffic(void)
{
    pthread_t producer;
    pthread_create(&producer, NULL, produce, NULL);
    pthread_join(producer, NULL);
}

static void pauses(void)
{
    for (int i = 0; i < CALLS; i++)
        free(malloc(i % 4 ? 64 : 20000));
}

static void pauses_with_realloc(void)
{
    void *resized = NULL;
    for (int i = 0; i < CALLS; i++) {
        resized = realloc(resized, i % 4 ? 1000 : 200000);
        if (i % 2)
            free(malloc(64));
    }
}

static void make_old(void)
{
    for (int i = 0; i < 30; i++)
        blocks[i] = malloc(100000);
}

static void make_temporaries(void)
{
    for (int i = 0; i < 10000; i++)
        free(malloc(2000));
}

static void ages(void)
{
    make_old();
    usleep(1100000);
    for (int i = 0; i < 10; i++)
        free(blocks[i]);
    make_temporaries();
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(traffic), STORY(pauses), STORY(pauses_with_realloc),
               STORY(ages));
    return 0;
}
