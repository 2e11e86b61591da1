/* Heaps whose figures are easily made to disagree. */
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define MEBIBYTES(count) ((size_t)(count) << 20)

enum { WORKERS = 4, BLOCKS = 1000 };

static void *volatile kept;
static pthread_barrier_t all_have_filled;

static void *parents_part(void)
{
    return malloc(MEBIBYTES(10));
}

static void childs_part(void)
{
    kept = malloc(MEBIBYTES(15));
}

static void in_child(void *to_free)
{
    if (fork() == 0) {
        free(to_free);
        childs_part();
        exit(0);
    }
    wait(NULL);
}

static void child_adds(void)
{
    kept = parents_part();
    in_child(NULL);
}

static void child_replaces(void)
{
    in_child(parents_part());
}

static void map_and_fill(size_t bytes)
{
    kept = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                0);
}

static void child_maps(void)
{
    map_and_fill(MEBIBYTES(10));
    if (fork() == 0) {
        map_and_fill(MEBIBYTES(15));
        exit(0);
    }
    wait(NULL);
}

static void *fill(void *frees)
{
    void *blocks[BLOCKS];
    pthread_setname_np(pthread_self(), "filler");
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(500);
    pthread_barrier_wait(&all_have_filled);
    for (int i = 0; frees && i < BLOCKS; i++)
        free(blocks[i]);
    return NULL;
}

static void run_fillers(void *frees)
{
    pthread_t threads[WORKERS];
    pthread_barrier_init(&all_have_filled, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        threads[i] = start_thread(fill, frees);
    for (int i = 0; i < WORKERS; i++)
        join(threads[i]);
}

static void threads_keep(void)
{
    run_fillers(NULL);
}

static void threads_free(void)
{
    run_fillers(&all_have_filled);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void *from_far_down(int depth, size_t bytes)
{
    return depth ? from_far_down(depth - 1, bytes) : malloc(bytes);
}

/* The two stacks differ only beyond the frames that are counted exactly. */
static void deep_stacks(void)
{
    for (int i = 0; i < 20000; i++) {
        kept = from_far_down(6, 130);
        free(from_far_down(6, 2500));
    }
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(child_adds), STORY(child_replaces), STORY(child_maps),
               STORY(threads_keep), STORY(threads_free), STORY(deep_stacks));
    return 0;
}
