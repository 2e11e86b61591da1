/* remaps RANGES ROUNDS PAGES: keeps that many ranges mapped, replaces one at random in each round,
 * and writes to so many of its pages. Prints a round's nanoseconds of processor time. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { PAGE_BYTES = 4096, RANGE_BYTES = 4 * PAGE_BYTES };

/* Neighbours mostly differ in their protection, so that the kernel too has many ranges. */
__attribute__((noinline)) static char *map_range(long index, long pages)
{
    char *start = mmap(NULL, RANGE_BYTES, PROT_WRITE | (index % 2 ? PROT_READ : 0),
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    for (long page = 0; page < pages; page++)
        start[page * PAGE_BYTES] = 1;
    return start;
}

static double processor_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(int count, char **words)
{
    long ranges = count == 4 ? atol(words[1]) : 0;
    long rounds = count == 4 ? atol(words[2]) : 0;
    long pages = count == 4 ? atol(words[3]) : 0;
    if (ranges < 1 || rounds < 1 || pages * PAGE_BYTES > RANGE_BYTES) {
        fputs("usage: remaps RANGES ROUNDS PAGES\n", stderr);
        return 2;
    }
    char **starts = calloc((size_t)ranges, sizeof *starts);
    for (long i = 0; i < ranges; i++)
        starts[i] = map_range(i, 0);
    double started_ns = processor_ns();
    for (long round = 0; round < rounds; round++) {
        long i = random() % ranges;
        munmap(starts[i], RANGE_BYTES);
        starts[i] = map_range(i, pages);
    }
    printf("%.1f\n", (processor_ns() - started_ns) / (double)rounds);
    free(starts);
    return 0;
}
