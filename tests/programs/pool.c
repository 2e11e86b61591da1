/* Holds memory outside malloc. Its arguments are steps, each a word and a figure in MiB:
 *
 *     pool     maps and fills it               heap     allocates and fills it, in small blocks
 *     drop     maps, fills and unmaps it       passing  the same as heap, and frees them
 *     sparse   maps it, and touches none       stacks   fills 1 MiB of that many threads' stacks
 *     raw      as pool, but not through libc   static   fills that much static data
 *     file     reads that much of a mapped file, and unmaps it
 *     wait     says "ready", and waits for the end of its input
 */
#include "tests/hazards/hazard.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static pthread_barrier_t all_filled;

static char *take(size_t bytes)
{
    char *start = mmap(NULL, bytes, READ_WRITE, PRIVATE, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static void grow_pool(size_t bytes)
{
    memset(take(bytes), 1, bytes);
}

static void drop(size_t bytes)
{
    CHECK(munmap(memset(take(bytes), 1, bytes), bytes) == 0);
}

static void sparse(size_t bytes)
{
    take(bytes);
}

/* libc's own calls do not pass through a preload. */
static void raw(size_t bytes)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    __typeof__(mmap) *map = (__typeof__(mmap) *)dlsym(libc, "mmap");
    memset(map(NULL, bytes, READ_WRITE, PRIVATE, -1, 0), 1, bytes);
}

static void **fill_heap(size_t bytes)
{
    void **newest = NULL;
    for (size_t i = 0; i < bytes / 32; i++) {
        void **block = malloc(32);
        *block = newest;
        newest = block;
    }
    return newest;
}

static void heap(size_t bytes)
{
    fill_heap(bytes);
}

static void passing(size_t bytes)
{
    for (void **block = fill_heap(bytes), **older; block; block = older) {
        older = *block;
        free(block);
    }
}

static void *fill_stack(void *unused)
{
    char frame[MIB];
    memset(frame, 1, sizeof frame);
    pthread_barrier_wait(&all_filled);
    usleep(100000);
    return unused;
}

static void stacks(size_t bytes)
{
    pthread_t threads[256];
    pthread_barrier_init(&all_filled, NULL, (unsigned)(bytes / MIB));
    for (size_t i = 0; i < bytes / MIB; i++)
        threads[i] = start_thread(fill_stack, NULL);
    for (size_t i = 0; i < bytes / MIB; i++)
        join(threads[i]);
}

static void fill_static(size_t bytes)
{
    static char data[64 * MIB];
    memset(data, 1, bytes);
}

static void read_file(size_t bytes)
{
    int file = open("pool.data", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, (off_t)bytes) == 0);
    const volatile char *start = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    for (size_t at = 0; at < bytes; at += 4096)
        start[at];
    CHECK(munmap((void *)start, bytes) == 0);
}

static void stay(size_t unused)
{
    (void)unused;
    say("ready");
    await_end_of_input();
}

int main(int count, char **arguments)
{
    static const struct step {
        const char *word;
        void (*take)(size_t bytes);
    } steps[] = {{"pool", grow_pool}, {"drop", drop},         {"sparse", sparse}, {"raw", raw},
                 {"heap", heap},      {"passing", passing},   {"stacks", stacks}, {"wait", stay},
                 {"file", read_file}, {"static", fill_static}};
    for (int i = 1; i + 1 < count; i += 2) {
        const struct step *step = steps;
        while (strcmp(step->word, arguments[i]) != 0)
            CHECK(++step < steps + sizeof steps / sizeof *steps);
        step->take(strtoul(arguments[i + 1], NULL, 10) * MIB);
    }
    return 0;
}
