/* Heaps whose holders at each moment, and whose leaks, are known. */
#include "interpose/heaptally.h"
#include "tests/programs/stories.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { MB = 1000000, SMALL_BYTES = 200, WORKERS = 4, ROUNDS = 300, LEAKS_IN_ROUND = 10 };

struct link {
    struct link *next;
};

static void *volatile sink;

#define CHAIN_MAKER(name)                            \
    static APART struct link *name(long bytes)       \
    {                                                \
        struct link *chain = NULL;                   \
        for (; bytes > 0; bytes -= SMALL_BYTES) {    \
            struct link *link = malloc(SMALL_BYTES); \
            link->next = chain;                      \
            chain = link;                            \
        }                                            \
        return sink = chain;                         \
    }

CHAIN_MAKER(fill_cache)
CHAIN_MAKER(parse)
CHAIN_MAKER(emit)
CHAIN_MAKER(turn_over)

static void free_chain(struct link *chain)
{
    for (struct link *next; chain; chain = next) {
        next = chain->next;
        free(chain);
    }
}

static APART void *optimise(long bytes)
{
    return sink = malloc((size_t)bytes);
}

static APART void *regrow(long bytes)
{
    void *block = NULL;
    for (long size = bytes / 64; size <= bytes; size *= 2)
        block = realloc(block, (size_t)size);
    return sink = block;
}

/* As a C++ vector does: the old array and the new are both live. */
static APART void *double_up(long bytes)
{
    void *old = NULL;
    for (volatile long size = bytes / 64; size <= bytes; size *= 2) {
        void *block = sink = malloc((size_t)size);
        free(old);
        old = block;
    }
    return old;
}

/* Peaks of 12, 30, 16, 24 and 3 MB, on a base of 10. */
static void humps(void)
{
    fill_cache(10L * MB);
    free_chain(parse(12L * MB));
    free(optimise(30L * MB));
    free(regrow(16L * MB));
    free(double_up(16L * MB));
    free_chain(emit(3L * MB));
}

static void killed(void)
{
    fill_cache(10L * MB);
    free(optimise(30L * MB));
    free_chain(parse(12L * MB));
    struct link *chain = emit(3L * MB);
    for (long bytes = 0; bytes < 50000; bytes += SMALL_BYTES) {
        struct link *next = chain->next;
        free(chain);
        chain = next;
    }
    raise(SIGKILL);
}

static pthread_barrier_t barrier;

static void hold_together(struct link *chain)
{
    pthread_barrier_wait(&barrier);
    free_chain(chain);
    pthread_barrier_wait(&barrier);
}

static void *work(void *unused)
{
    hold_together(parse(12L * MB / WORKERS));
    hold_together(turn_over(30L * MB / WORKERS));
    hold_together(emit(4L * MB / WORKERS));
    return unused;
}

static void threads(void)
{
    pthread_t workers[WORKERS];
    fill_cache(10L * MB);
    pthread_barrier_init(&barrier, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void phases(void)
{
    heaptally_phase_begin("front");
    struct link *tree = parse(12L * MB);
    free(optimise(30L * MB));
    heaptally_phase_end();
    heaptally_phase_begin("back");
    struct link *code = emit(3L * MB);
    free_chain(tree);
    heaptally_phase_end();
    raise(SIGUSR1);
    free_chain(code);
}

static APART void leak(void)
{
    sink = malloc(64);
}

/* 60 MB turn over beside a cache that is full after a fifth of the rounds. */
static void serve(int leaks)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct link *request = turn_over(60L * MB / ROUNDS);
        if (round < ROUNDS / 5)
            fill_cache(MB / 10);
        for (volatile int i = 0; i < leaks; i++)
            leak();
        free_chain(request);
        usleep(1000);
    }
}

static void leaky(void)
{
    serve(LEAKS_IN_ROUND);
}

static void leaky_and_killed(void)
{
    serve(LEAKS_IN_ROUND);
    raise(SIGKILL);
}

static void steady(void)
{
    serve(0);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(humps), STORY(killed), STORY(threads), STORY(phases),
               STORY(leaky), STORY(leaky_and_killed), STORY(steady));
    return 0;
}
