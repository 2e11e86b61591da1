/* Allocates from stacks that are known, in the story that its first argument names. Each site has a
 * block size of its own. */
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>

static char **arguments;

static void *allocate(size_t size)
{
    void *block = malloc(size);
    CHECK(block);
    return block;
}

static void on_signal(int signal)
{
    (void)signal;
    allocate(1001);
}

static int compare(const void *a, const void *b)
{
    allocate(1002);
    return memcmp(a, b, 1);
}

static void with_alloca(size_t bytes)
{
    memset(alloca(bytes), 0, bytes);
    allocate(1003);
}

static void *in_thread(void *unused)
{
    allocate(1004);
    return unused;
}

static void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        allocate(1005);
}

static void frames(void)
{
    CHECK(signal(SIGUSR2, on_signal) != SIG_ERR && raise(SIGUSR2) == 0);
    qsort((char[]){2, 1}, 2, 1, compare);
    for (size_t bytes = 100; bytes <= 300; bytes += 100)
        with_alloca(bytes);
    join(start_thread(in_thread, NULL));
    recurse(1000);
}

static void *(*plugin_function)(size_t size);

/* The arguments are a folder, and pairs of a library and its function. */
static void *load(int round)
{
    static void *first_address;
    char **pair = &arguments[1 + round % 2 * 2];
    CHECK(chdir(arguments[0]) == 0);
    void *library = dlopen(pair[0], RTLD_NOW);
    CHECK(library);
    void *address = *(void **)&plugin_function = dlsym(library, pair[1]);
    first_address = first_address ? first_address : address;
    CHECK(address == first_address && chdir("/") == 0);
    return library;
}

static void reload(void)
{
    for (int round = 0; round < 6; round++) {
        void *library = load(round);
        plugin_function((size_t)(2001 + round % 2));
        CHECK(dlclose(library) == 0);
    }
}

enum { GUESTS = 3, ROUNDS = 100 };
static pthread_barrier_t barrier;
static int loaded_round = -1;

/* It goes on allocating while the libraries change places. */
static void *call_each_library(void *unused)
{
    void *warm = allocate(10);
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUNDS; round++) {
        while (__atomic_load_n(&loaded_round, __ATOMIC_ACQUIRE) != round) {
            free(warm);
            warm = allocate(10);
            sched_yield();
        }
        for (int i = 0; i < 10; i++)
            plugin_function((size_t)(2001 + round % 2));
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void reload_among_threads(void)
{
    pthread_t guests[GUESTS];
    pthread_barrier_init(&barrier, NULL, GUESTS + 1);
    for (int i = 0; i < GUESTS; i++)
        guests[i] = start_thread(call_each_library, NULL);
    pthread_barrier_wait(&barrier);
    /* Only now, or the threads' memory could take the room that the loader needs to align it. */
    void *library = load(0);
    for (int round = 0; round < ROUNDS; round++) {
        __atomic_store_n(&loaded_round, round, __ATOMIC_RELEASE);
        pthread_barrier_wait(&barrier);
        CHECK(dlclose(library) == 0);
        library = load(round + 1);
    }
    for (int i = 0; i < GUESTS; i++)
        join(guests[i]);
}

static sem_t holding;
static sem_t finished;

static int hold_the_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    allocate(3001);
    CHECK(sem_post(&holding) == 0 && sem_wait(&finished) == 0);
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(hold_the_loader, NULL);
    return unused;
}

/* The child inherits a loader's lock that nobody will ever release. */
static void loader_locked(void)
{
    CHECK(sem_init(&holding, 0, 0) == 0 && sem_init(&finished, 0, 0) == 0);
    pthread_t thread = start_thread(iterate, NULL);
    CHECK(sem_wait(&holding) == 0);
    void *inherited = allocate(3002);
    pid_t child = fork();
    if (child == 0) {
        allocate(3003);
        free(inherited);
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    CHECK(sem_post(&finished) == 0);
    join(thread);
}

static void churn_briefly(int blocks)
{
    for (int i = 0; i < blocks; i++)
        free(allocate(500));
}

static void hold(void **blocks, int count, size_t size)
{
    for (int i = 0; i < count; i++)
        blocks[i] = allocate(size);
}

static void keep(void)
{
    static void *blocks[5000];
    hold(blocks, 5000, 100);
}

static void drop(void)
{
    static void *blocks[5000];
    hold(blocks, 5000, 300);
    for (int i = 0; i < 5000; i++)
        free(blocks[i]);
}

/* 2 MB at the peak, after 100 MB of churn. */
static void small_heap(void)
{
    churn_briefly(200000);
    keep();
    drop();
}

static void killed(void)
{
    small_heap();
    raise(SIGKILL);
}

static void lifetimes(void)
{
    void *old = allocate(4001);
    allocate(4002);
    CHECK(usleep(110 * 1000) == 0);
    free(old);
    churn_briefly(1000);
}

static void resized(void)
{
    void *block = allocate(5001);
    CHECK(realloc(block, SIZE_MAX / 2) == NULL);
    block = realloc(block, 5002);
    CHECK(block && calloc(1, 5003) && aligned_alloc(64, 5056) && malloc(0));
    free(block);
}

static void *churn_and_hand_over(void *blocks)
{
    churn_briefly(20000);
    hold(blocks, 1000, 700);
    return NULL;
}

static void threads(void)
{
    static void *blocks[20][1000];
    pthread_t workers[20];
    for (int i = 0; i < 20; i++)
        workers[i] = start_thread(churn_and_hand_over, blocks[i]);
    for (int i = 0; i < 20; i++) {
        join(workers[i]);
        for (int block = 0; block < 900; block++)
            free(blocks[i][block]);
    }
}

int main(int count, char **words)
{
    arguments = words + 2;
    TELL_STORY(count, words, STORY(frames), STORY(reload), STORY(reload_among_threads),
               STORY(loader_locked), STORY(small_heap), STORY(killed), STORY(lifetimes),
               STORY(resized), STORY(threads));
    return 0;
}
