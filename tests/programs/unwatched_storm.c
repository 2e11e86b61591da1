/* Sixteen threads allocate, fork and load the plugin that the argument names, with no pause, until
 * input ends. Each checks the bytes of the blocks that the others leave it. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 16, SLOTS = 4096, CALLS_IN_TURN = 2000, MAPPED_BYTES = 1 << 16 };

struct block {
    size_t bytes;
    unsigned char filling[];
};

static struct block *_Atomic slots[SLOTS];
static atomic_bool is_over;
static const char *plugin_path;

static void check(const struct block *block)
{
    for (size_t i = 0; block && i < block->bytes; i += 7)
        if (block->filling[i] != (unsigned char)block->bytes)
            errx(1, "a block is damaged");
}

static void exchange_block(unsigned *seed)
{
    size_t bytes = (size_t)rand_r(seed) % (rand_r(seed) % 64 ? 300 : 40000);
    struct block *old = atomic_exchange(&slots[rand_r(seed) % SLOTS], NULL);
    check(old);
    if (bytes % 4) {
        free(old);
        old = NULL;
    }
    struct block *fresh = realloc(old, sizeof *fresh + bytes);
    fresh->bytes = bytes;
    memset(fresh->filling, (unsigned char)bytes, bytes);
    old = atomic_exchange(&slots[rand_r(seed) % SLOTS], fresh);
    check(old);
    free(old);
}

static void fork_once(unsigned *seed)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 100; i++)
            exchange_block(seed);
        _exit(0);
    }
    if (waitpid(child, &status, 0) != child || status != 0)
        errx(1, "a child has failed: %d", status);
}

static void load_once(void)
{
    void *(*allocate)(size_t);
    void *plugin = dlopen(plugin_path, RTLD_LAZY);
    if (!plugin)
        errx(1, "%s", dlerror());
    *(void **)&allocate = dlsym(plugin, "plugin_allocate");
    free(allocate(100));
    dlclose(plugin);
    munmap(mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           MAPPED_BYTES);
}

static void *work(void *number)
{
    for (unsigned seed = (unsigned)(size_t)number; !is_over;) {
        for (int i = 0; i < CALLS_IN_TURN; i++)
            exchange_block(&seed);
        if (rand_r(&seed) % 4)
            load_once();
        else
            fork_once(&seed);
    }
    return NULL;
}

static int await_end(const void *a, const void *b)
{
    while (getchar() != EOF)
        continue;
    is_over = 1;
    return a < b;
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    int pair[2] = {0};
    plugin_path = arguments[count - 1];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    puts("ready");
    (void)fflush(stdout);
    /* That is no safe point, so a busy thread has to be borrowed. */
    qsort(pair, 2, sizeof *pair, await_end);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("unharmed");
    return 0;
}
