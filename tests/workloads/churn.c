/* Allocator-bound loops: nothing but malloc and free.
 *
 *   churn local THREADS OPS     each thread replaces random blocks in its own window
 *   churn handoff PAIRS OPS     one thread of each pair allocates, the other frees
 *   churn grow THREADS OPS      each thread allocates all its blocks, then frees them
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 4096, BATCH = 256, MAX_WORKERS = 256 };

struct worker {
    _Alignas(64) _Atomic long produced;
    _Alignas(64) _Atomic long consumed;
    _Alignas(64) uint64_t seed;
    void *window[WINDOW];
};

static struct worker workers[MAX_WORKERS];
static long ops;

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* 16 to 527 bytes, most of them under 80. */
static void *new_block(uint64_t random)
{
    char *block = malloc(16 + (random >> 12) % (random >> 28 ? 64 : 512));
    if (!block)
        abort();
    block[0] = 1;
    return block;
}

static void *replace_locally(void *argument)
{
    struct worker *self = argument;
    for (long i = 0; i < ops; i++) {
        uint64_t random = next_random(&self->seed);
        free(self->window[random % WINDOW]);
        self->window[random % WINDOW] = new_block(random);
    }
    for (int i = 0; i < WINDOW; i++)
        free(self->window[i]);
    return NULL;
}

static void *produce(void *argument)
{
    struct worker *self = argument;
    for (long done = 0; done < ops; done += BATCH) {
        while (done - self->consumed > WINDOW - BATCH)
            sched_yield();
        for (long i = done; i < done + BATCH; i++)
            self->window[i % WINDOW] = new_block(next_random(&self->seed));
        self->produced = done + BATCH;
    }
    return NULL;
}

static void *consume(void *argument)
{
    struct worker *self = argument;
    for (long done = 0; done < ops; done += BATCH) {
        while (self->produced == done)
            sched_yield();
        for (long i = done; i < done + BATCH; i++)
            free(self->window[i % WINDOW]);
        self->consumed = done + BATCH;
    }
    return NULL;
}

static void *grow_then_free(void *argument)
{
    struct worker *self = argument;
    void **blocks = malloc((size_t)ops * sizeof *blocks);
    if (!blocks)
        abort();
    for (long i = 0; i < ops; i++)
        blocks[i] = new_block(next_random(&self->seed));
    for (long i = 0; i < ops; i++)
        free(blocks[i]);
    free(blocks);
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc == 4 ? atoi(argv[2]) : 0;
    if (count < 1 || count > MAX_WORKERS) {
        fputs("usage: churn local|handoff|grow THREADS OPS\n", stderr);
        return 2;
    }
    ops = atol(argv[3]);
    int handoff = strcmp(argv[1], "handoff") == 0;
    void *(*work)(void *) = strcmp(argv[1], "grow") == 0 ? grow_then_free : replace_locally;

    pthread_t threads[2 * MAX_WORKERS];
    int started = 0;
    for (int i = 0; i < count; i++) {
        workers[i].seed = (uint64_t)i + 1;
        pthread_create(&threads[started++], NULL, handoff ? produce : work, &workers[i]);
        if (handoff)
            pthread_create(&threads[started++], NULL, consume, &workers[i]);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return 0;
}
