/* Usage: many_stacks STORY
 * Gives the record more stacks, epochs, threads or generations than it should keep apart. All
 * blocks come from two calls: one for 24 bytes and one for 40. It then says "ready", and waits. */
#include "heaptally.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

enum { WAYS = 16, THREADS = 16, THREAD_STACKS = WAYS * WAYS * WAYS };

static void *small_block(void)
{
    return malloc(24);
}

static void *large_block(void)
{
    return malloc(40);
}

#define WAY(number) \
    case number:    \
        return levels > 1 ? descend(levels - 1, path / WAYS, leaf) : leaf();
#define FOUR_WAYS(first) WAY(first) WAY((first) + 1) WAY((first) + 2) WAY((first) + 3)

/* Each path below WAYS to the power of `levels` has a stack of its own. */
static void *descend(int levels, int path, void *(*leaf)(void))
{
    switch (path % WAYS) {
        FOUR_WAYS(0) FOUR_WAYS(4) FOUR_WAYS(8) FOUR_WAYS(12) /* NOLINT(bugprone-branch-clone) */
    }
    abort();
}

static void million(void)
{
    for (int path = 0; path < 1000000; path++) {
        if (path / 1000 % 4)
            free(descend(5, path, large_block));
        else
            descend(5, path, small_block);
    }
}

static void recurse(int depth)
{
    small_block();
    if (depth > 1)
        recurse(depth - 1);
    free(large_block());
}

static void recursion(void)
{
    recurse(20000);
}

/* Each epoch frees the blocks of the one before. */
static void snapshots(void)
{
    static void *blocks[WAYS * WAYS];
    for (int epoch = 0; epoch < 200; epoch++) {
        for (int path = 0; path < WAYS * WAYS; path++) {
            free(blocks[path]);
            blocks[path] = descend(2, path, path % 2 ? small_block : large_block);
        }
        heaptally_snapshot("");
    }
}

static void *live_briefly(void *unused)
{
    (void)unused;
    for (int path = 0; path < WAYS * WAYS; path++)
        free(descend(2, path, large_block));
    return small_block();
}

static void short_threads(void)
{
    for (int i = 0; i < 500; i++)
        free(join(start_thread(live_briefly, NULL)));
}

static void *traded[THREADS][THREADS][THREAD_STACKS]; /* by giver and taker */
static pthread_barrier_t barrier;

static void *trade(void *argument)
{
    size_t self = (size_t)argument;
    for (size_t taker = 0; taker < THREADS; taker++)
        for (int path = 0; path < THREAD_STACKS; path++)
            traded[self][taker][path] = descend(3, path, path % 2 ? small_block : large_block);
    pthread_barrier_wait(&barrier);
    for (size_t giver = 0; giver < THREADS; giver++)
        for (int path = 0; path < THREAD_STACKS; path++)
            free(traded[giver][self][path]);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void trading(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(trade, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
}

/* Together the generations use more origins than a stamp can number. Each leaves two blocks, and
 * the last frees one of each pair. Only that one exits in a way that writes a profile. */
static void forks(void)
{
    enum { GENERATIONS = 70 };
    void *blocks[GENERATIONS];
    for (int generation = 0; generation < GENERATIONS; generation++) {
        blocks[generation] = small_block();
        CHECK(malloc(5000));
        pid_t child = fork();
        if (child)
            syscall(SYS_exit_group, wait_for(child) != 0);
        for (int path = 0; path < 2 * THREAD_STACKS; path++)
            free(descend(3, path / 2, path % 2 ? small_block : large_block));
    }
    for (int generation = 0; generation < GENERATIONS; generation++)
        free(blocks[generation]);
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(million), STORY(recursion), STORY(snapshots),
               STORY(short_threads), STORY(trading), STORY(forks));
    say("ready");
    await_end_of_input();
    return 0;
}
