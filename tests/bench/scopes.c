/* scopes ROUNDS: prints the nanoseconds of a malloc and its free, of a tag's begin and end, and of
 * a task's. Each loop is a function, so that callgrind can count it too. */
#include "heaptally.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *const names[] = {"parser", "query cache", "GET /api/orders", "io"};

__attribute__((noinline)) static void pairs(long rounds)
{
    for (long i = 0; i < rounds; i++)
        free(malloc(16 + 16 * (size_t)(i % 4)));
}

__attribute__((noinline)) static void tags(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        heaptally_tag_begin(names[i % 4]);
        heaptally_tag_end();
    }
}

__attribute__((noinline)) static void tasks(long rounds)
{
    struct heaptally_task_figures figures = {.size = sizeof figures};
    for (long i = 0; i < rounds; i++) {
        heaptally_task_begin(names[i % 4]);
        heaptally_task_end(&figures);
    }
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double round_ns(void (*loop)(long rounds), long rounds)
{
    double started_ns = now_ns();
    loop(rounds);
    return (now_ns() - started_ns) / (double)rounds;
}

int main(int count, char **words)
{
    long rounds = count == 2 ? atol(words[1]) : 0;
    if (rounds < 1) {
        fputs("usage: scopes ROUNDS\n", stderr);
        return 2;
    }
    double pair_ns = round_ns(pairs, rounds);
    double tag_ns = round_ns(tags, rounds);
    printf("%.2f %.2f %.2f\n", pair_ns, tag_ns, round_ns(tasks, rounds));
    return 0;
}
