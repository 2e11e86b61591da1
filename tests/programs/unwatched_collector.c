/* Like a collector, it keeps stopping its threads with a signal, wherever they are, and looks at
 * their stacks. It ends with its input. */
#include "tests/programs/stories.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORKERS = 4, STACK_BYTES = 1 << 20 };

static sem_t answers;
static _Thread_local uintptr_t stack_top;

static void stand_still(int number)
{
    sigset_t others;
    if (stack_top - (uintptr_t)&others > STACK_BYTES)
        abort();
    if (number != SIGPWR)
        return;
    sigfillset(&others);
    sigdelset(&others, SIGXCPU);
    sem_post(&answers);
    sigsuspend(&others);
    sem_post(&answers);
}

static void *work(void *unused)
{
    stack_top = (uintptr_t)__builtin_frame_address(0);
    sem_post(&answers);
    for (size_t round = 0;; round++) {
        void *volatile block = malloc(round % 2 ? 2000 : 50000);
        free(block);
    }
    return unused;
}

static void await_answers(void)
{
    for (int i = 0; i < WORKERS; i++)
        if (sem_wait(&answers) != 0)
            err(1, "disturbed");
}

static void tell(const pthread_t *workers, int number)
{
    for (int i = 0; i < WORKERS; i++)
        pthread_kill(workers[i], number);
    await_answers();
}

static void ready(void)
{
    puts("ready");
    (void)fflush(stdout);
}

static bool has_input(int wait_ms)
{
    return poll(&(struct pollfd){0, POLLIN, 0}, 1, wait_ms) > 0;
}

/* The workers share one arena. */
static void collects(void)
{
    pthread_t workers[WORKERS];
    mallopt(M_ARENA_MAX, 1);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    await_answers();
    ready();
    while (!has_input(1)) {
        tell(workers, SIGPWR);
        tell(workers, SIGXCPU);
    }
}

static bool first_thread_waits_for_lock(void)
{
    char text[32] = "";
    int fd = open("/proc/self/syscall", O_RDONLY);
    if (read(fd, text, sizeof text - 1) < 0)
        err(1, "read");
    close(fd);
    return atol(text) == SYS_futex;
}

static int stop_first_thread(struct dl_phdr_info *info, size_t size, void *first)
{
    (void)info, (void)size;
    ready();
    while (!first_thread_waits_for_lock())
        usleep(1000);
    pthread_kill(*(pthread_t *)first, SIGPWR);
    sem_wait(&answers);
    pthread_kill(*(pthread_t *)first, SIGXCPU);
    return 1;
}

static void *look_at_libraries(void *first)
{
    dl_iterate_phdr(stop_first_thread, first);
    return NULL;
}

/* It holds a lock that dlopen needs, until the thread that wants it has answered. */
static void collects_under_lock(void)
{
    pthread_t first = pthread_self();
    pthread_t collector;
    stack_top = (uintptr_t)__builtin_frame_address(0);
    pthread_create(&collector, NULL, look_at_libraries, &first);
    while (!has_input(-1))
        continue;
}

int main(int count, char **arguments)
{
    struct sigaction action = {.sa_handler = stand_still};
    sigfillset(&action.sa_mask);
    sigaction(SIGPWR, &action, NULL);
    sigaction(SIGXCPU, &action, NULL);
    sem_init(&answers, 0, 0);
    TELL_STORY(count, arguments, STORY(collects), STORY(collects_under_lock));
    return 0;
}
