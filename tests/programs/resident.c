/* Makes memory resident in the way that its argument names, says so, and exits once its
 * input ends. */
#include "tests/programs/stories.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCKS = 1000000, MEGABYTE = 1000000, STACK_USE = 4 * MEGABYTE, THREADS = 10 };

static void *volatile kept;
static pthread_barrier_t barrier;

static void *fragment(void *unused)
{
    void **newest = NULL;
    for (int i = 0; i < BLOCKS; i++) {
        void **block = memset(malloc(96), 1, 96);
        *block = newest;
        newest = block;
    }
    for (int i = 0; newest; i++) {
        void **older = *newest;
        if (i % 100 != 0)
            free(newest);
        newest = older;
    }
    return unused;
}

static void fragments(void)
{
    fragment(NULL);
}

static void thread_fragments(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, fragment, NULL);
    pthread_join(thread, NULL);
}

static void mapping(void)
{
    memset(mmap(NULL, 100 * MEGABYTE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
           100 * MEGABYTE);
}

static void *fill_stack(void *unused)
{
    char frame[STACK_USE];
    memset(frame, 1, sizeof frame);
    pthread_barrier_wait(&barrier);
    for (;;)
        pause();
    return unused;
}

static void stacks(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, fill_stack, NULL);
    pthread_barrier_wait(&barrier);
}

static void file(void)
{
    int fd = memfd_create("data", 0);
    if (ftruncate(fd, 200 * MEGABYTE) != 0)
        abort();
    memset(mmap(NULL, 200 * MEGABYTE, PROT_WRITE, MAP_SHARED, fd, 0), 1, 200 * MEGABYTE);
}

/* 30 MB are written, 30 MB only read, and 140 MB left alone. */
static void untouched(void)
{
    char *block = kept = calloc(200, MEGABYTE);
    memset(block + 20 * MEGABYTE, 1, 30 * MEGABYTE);
    kept = memchr(block + 100 * MEGABYTE, 1, 30 * MEGABYTE);
}

static void rounding(void)
{
    for (int i = 0; i < BLOCKS; i++)
        kept = memset(malloc(17), 1, 17);
}

static void shared(void)
{
    memset(mmap(NULL, 60 * MEGABYTE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1,
           40 * MEGABYTE);
}

static void statics(void)
{
    static char table[60 * MEGABYTE];
    kept = memset(table, 1, 40 * MEGABYTE);
}

static void own_break(void)
{
    kept = malloc(1);
    memset(sbrk(40 * MEGABYTE), 1, 40 * MEGABYTE);
}

static void nothing(void)
{
}

int main(int count, char **arguments)
{
    TELL_STORY(count, arguments, STORY(fragments), STORY(thread_fragments), STORY(mapping),
               STORY(stacks), STORY(file), STORY(untouched), STORY(rounding), STORY(shared),
               STORY(statics), STORY(own_break), STORY(nothing));
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
