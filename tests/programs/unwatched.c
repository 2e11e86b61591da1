/* Runs with no preload, and takes orders: a word to a line, each answered with "done N". The
 * argument is the plugin. It has 20 MB before the first order. */
#include "tests/programs/stories.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MB = 1000000, OLDER = 20, LEAKS = 1000, LEAK_BYTES = 64, POOL_BYTES = 8 << 20 };
enum { LARGE_BYTES = 200 * MB };

static void *older[OLDER];
static void *volatile sink;
static const char *plugin_path;
static void (*free_as_at_start)(void *block);
static void *(*malloc_as_last_seen)(size_t bytes) = malloc;

static void leak(void)
{
    for (int i = 0; i < LEAKS; i++)
        sink = malloc(LEAK_BYTES);
}

static void churn(void)
{
    for (size_t i = 1; i <= LEAKS; i++) {
        void *aligned = NULL;
        if (posix_memalign(&aligned, 64, i) != 0)
            abort();
        free(realloc(calloc(1, i), 40 * i));
        free(aligned);
    }
}

static void free_older(void)
{
    for (int i = 0; i < OLDER / 2; i++)
        free(older[i]);
}

static void grow_older(void)
{
    char *block = realloc(older[OLDER - 1], 2L * MB);
    if (block[MB - 1] != 1)
        abort();
    sink = block;
}

static void copy_in_libc(void)
{
    sink = strdup("twenty bytes of text");
}

static void load_plugin(void)
{
    void *(*allocate)(size_t);
    *(void **)&allocate = dlsym(dlopen(plugin_path, RTLD_NOW), "plugin_allocate");
    sink = allocate(7777);
}

static void map_pool(void)
{
    sink = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(sink, 1, POOL_BYTES / 2);
}

static void free_unseen(void)
{
    for (int i = 0; i < LEAKS; i++)
        free_as_at_start(malloc(333));
    free(malloc(333));
}

static void free_large_unseen(void)
{
    free_as_at_start(malloc(LARGE_BYTES));
    sink = malloc(LARGE_BYTES);
}

static void wait_in_syscall(void)
{
    syscall(SYS_ppoll, &(struct pollfd){0, POLLIN, 0}, 1, NULL, NULL, 0);
}

static void lock_memory(void)
{
    for (int i = 0; i < OLDER; i++)
        free(older[i]);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        err(1, "mlockall");
}

static void keep_address(void)
{
    malloc_as_last_seen = malloc;
}

static void use_address(void)
{
    free(malloc_as_last_seen(100));
}

static void *leak_in_thread(void *unused)
{
    leak();
    return unused;
}

static void in_threads(void)
{
    for (int i = 0; i < 50; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leak_in_thread, NULL);
        pthread_join(thread, NULL);
    }
}

static void in_child(void)
{
    int status;
    if (fork() == 0) {
        leak();
        churn();
        exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        abort();
}

/* The child takes the orders from here on. */
static void hand_over(void)
{
    if (fork() > 0) {
        wait(NULL);
        exit(0);
    }
}

static void become_another(void)
{
    execlp("cat", "cat", NULL);
}

static void leave(void)
{
    exit(3);
}

static void show_state(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("state: %p %p %s", (void *)(size_t)malloc, dlsym(RTLD_DEFAULT, "free"),
           dlerror() ? "error" : "");
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf(" %zx%s", (size_t)action.sa_handler, sigismember(&blocked, number) == 1 ? "b" : "");
    }
    int lowest = dup(0);
    close(lowest);
    printf(" %d\n", lowest);
}

int main(int count, char **arguments)
{
    static char buffer[BUFSIZ];
    char order[64];
    plugin_path = arguments[count - 1];
    free_as_at_start = free;
    (void)setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    for (int i = 0; i < OLDER; i++)
        older[i] = memset(malloc(MB), 1, MB);
    for (int done = 0; printf("done %d\n", done) && scanf("%63s", order) == 1; done++)
        TELL_STORY(2, ((char *[]){NULL, order}), STORY(leak), STORY(churn), STORY(free_older),
                   STORY(grow_older), STORY(copy_in_libc), STORY(load_plugin), STORY(map_pool),
                   STORY(free_unseen), STORY(keep_address), STORY(use_address), STORY(in_threads),
                   STORY(in_child), STORY(hand_over), STORY(become_another), STORY(leave),
                   STORY(show_state), STORY(free_large_unseen), STORY(wait_in_syscall),
                   STORY(lock_memory));
    return 0;
}
