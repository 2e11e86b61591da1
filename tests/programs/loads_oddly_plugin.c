/* Each exported function returns 0 if all went as with no profiler. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int load_cargo(void);
int use_every_call(void);
int use_threads(void);

enum { THREADS = 4, ROUNDS = 5000 };

static void *ballast;
static void *cargo;

__attribute__((constructor)) static void take_ballast(void)
{
    ballast = malloc(1000);
}

static void stow(void)
{
    cargo = malloc(3000000);
}

int load_cargo(void)
{
    stow();
    return !cargo;
}

static int is_refused(const void *block, int error)
{
    int was = errno;
    errno = 0;
    return !block && was == error;
}

/* Makes 8 allocations, and frees them and the ballast. */
int use_every_call(void)
{
    volatile size_t huge = SIZE_MAX;
    void *aligned = NULL;
    char *blocks[] = {memalign(64, 10), aligned_alloc(64, 64),      valloc(10),
                      pvalloc(10),      realloc(calloc(2, 5), 300), strdup("text")};
    int faults = posix_memalign(&aligned, 256, 10) != 0 || (uintptr_t)aligned % 256 != 0 ||
                 malloc_usable_size(blocks[4]) < 300 || blocks[4][9] != 0;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        faults += i < 4 && (uintptr_t)blocks[i] % 64 != 0;
        free(blocks[i]);
    }
    free(aligned);
    free(ballast);
    return faults || !is_refused(malloc(huge), ENOMEM) || !is_refused(calloc(huge, 2), ENOMEM) ||
           !is_refused(memalign(huge, 1), EINVAL);
}

static pthread_key_t keys[2];

static void *churn(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        free(malloc(100));
    if (pthread_getspecific(keys[0]) || pthread_getspecific(keys[1]))
        abort();
    pthread_setspecific(keys[0], malloc(100));
    return unused;
}

int use_threads(void)
{
    pthread_t threads[THREADS];
    int faults = pthread_key_create(&keys[0], free) || pthread_key_create(&keys[1], free) ||
                 pthread_getspecific(keys[0]) || pthread_getspecific(keys[1]);
    for (int i = 0; i < THREADS; i++)
        faults += pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < THREADS; i++)
        faults += pthread_join(threads[i], NULL);
    return faults;
}
