/* Leaves a few live blocks on many pages, in the way that its argument names, and says "ready".
 * Each line of input then makes it trim its heap and say "trimmed". */
#include "tests/programs/stories.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GROUPS = 4000, PAGE = 4096, MOST_SCRAPS = 2 * GROUPS * PAGE / 64 };

static void *scraps[MOST_SCRAPS];
static int scrap_count;
static void *volatile kept;

static void make_scraps(int count, size_t size)
{
    while (count-- > 0)
        scraps[scrap_count++] = memset(malloc(size), 1, size);
}

static void free_scraps(void)
{
    while (scrap_count > 0)
        free(scraps[--scrap_count]);
}

static void keep_one(size_t size)
{
    kept = memset(malloc(size), 1, size);
}

static void keep_other(size_t size)
{
    kept = memset(malloc(size), 1, size);
}

static void keep_packed(int count, size_t size)
{
    while (count-- > 0)
        kept = memset(malloc(size), 1, size);
}

/* A request for 248 bytes takes 256 under every allocator, so 16 fill a page. */
static void one_to_a_page(void)
{
    keep_packed(80000, 200);
    for (int i = 0; i < GROUPS; i++) {
        make_scraps(7, 248);
        keep_one(248);
        make_scraps(8, 248);
    }
    free_scraps();
}

static void *in_thread(void *unused)
{
    one_to_a_page();
    return unused;
}

static void threaded(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

static void forked(void)
{
    one_to_a_page();
    if (fork() != 0) {
        wait(NULL);
        exit(0);
    }
}

static void one_and_three(void)
{
    for (int i = 0; i < GROUPS; i++) {
        keep_one(248);
        for (int j = 0; j < 3; j++)
            keep_other(248);
        make_scraps(12, 248);
    }
    free_scraps();
}

/* jemalloc has 64 of these in a slab of five pages. */
static void one_to_five_pages(void)
{
    for (int i = 0; i < GROUPS / 4; i++) {
        keep_one(312);
        make_scraps(63, 312);
    }
    free_scraps();
}

static void large_blocks(void)
{
    keep_packed(2000, 5000);
    keep_packed(1000, 12280);
    for (int i = 0; i < 100; i++)
        keep_one(200000);
}

/* With mallopt, and for a huge block, heaptally's jemalloc leaves requests to glibc. */
static void two_allocators(void)
{
    for (int i = 0; i < GROUPS; i++) {
        keep_other(248);
        make_scraps(15, 248);
    }
    keep_packed(1, 40 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    one_to_a_page();
}

static void dense(void)
{
    keep_packed(600000, 24);
}

static void *wrapped(int depth)
{
    return depth > 0 ? wrapped(depth - 1) : malloc(248);
}

/* The callers differ only beyond the frames that are exact. */
static void behind_wrappers(void)
{
    for (int i = 0; i < GROUPS; i++) {
        if (i % 2)
            kept = memset(wrapped(8), 1, 248);
        else
            kept = memset(wrapped(8), 2, 248);
        make_scraps(15, 248);
    }
    free_scraps();
}

int main(int count, char **arguments)
{
    char line[16];
    TELL_STORY(count, arguments, STORY(one_to_a_page), STORY(threaded), STORY(forked),
               STORY(one_and_three), STORY(one_to_five_pages), STORY(large_blocks), STORY(dense),
               STORY(two_allocators), STORY(behind_wrappers));
    puts("ready");
    fflush(stdout);
    while (fgets(line, sizeof line, stdin)) {
        malloc_trim(0);
        puts("trimmed");
        fflush(stdout);
    }
    return 0;
}
