/* Uses what later releases of glibc have changed or added. */
#include "tests/programs/stories.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 10, BY_PIDFD = 3 };

void *__libc_realloc(void *block, size_t size);

static const char *argument;

static void odd_alignments(void)
{
    static const size_t alignments[] = {0, 1, 3, 24, 64, 100};
    for (size_t i = 0; i < sizeof alignments / sizeof *alignments; i++) {
        errno = 0;
        void *block = aligned_alloc(alignments[i], 100);
        printf("%zu: %d %d\n", alignments[i], block != NULL, errno);
        free(block);
    }
}

static void by_pidfd(void)
{
    static const char *const names[] = {"pidfd_spawn", "pidfd_spawnp"};
    for (size_t i = 0; i < 2; i++) {
        __typeof__(posix_spawn) *start = dlsym(RTLD_DEFAULT, names[i]);
        char *const arguments[] = {(char *)argument, NULL};
        siginfo_t ending;
        int pidfd;
        int cause = start ? start(&pidfd, argument, NULL, NULL, arguments, environ) : ENOSYS;
        if (cause == 0 && waitid((idtype_t)BY_PIDFD, (id_t)pidfd, &ending, WEXITED) != 0)
            err(1, "waitid");
        puts(cause == 0 ? "started" : strerror(cause));
    }
}

static _Thread_local int is_in_popen;
static sem_t may_fork;
static atomic_int is_forking;
static int stat_fd;

/* Without stdio, whose list of files fork has locked. */
static char state_of_first_thread(void)
{
    char text[256] = "";
    if (pread(stat_fd, text, sizeof text - 1, 0) <= 0)
        abort();
    return strrchr(text, ')')[2];
}

static void await_fork(void)
{
    sem_post(&may_fork);
    while (!is_forking || state_of_first_thread() != 'S')
        sched_yield();
}

/* popen lists the streams that its child must close while it holds its lock. Once fork can go no
 * further, this asks for a block that needs the allocator's locks. */
void *realloc(void *block, size_t size)
{
    if (is_in_popen && block) {
        is_in_popen = 0;
        await_fork();
        free(malloc(1 << 20));
    }
    return __libc_realloc(block, size);
}

static void *open_streams(void *unused)
{
    FILE *streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        is_in_popen = i == STREAMS - 1;
        streams[i] = popen("exit 0", "r");
    }
    sem_post(&may_fork); /* an old popen has no such list */
    for (int i = 0; i < STREAMS; i++)
        pclose(streams[i]);
    return unused;
}

static void fork_beside_popen(void)
{
    pthread_t thread;
    stat_fd = open("/proc/self/stat", O_RDONLY);
    sem_init(&may_fork, 0, 0);
    pthread_create(&thread, NULL, open_streams, NULL);
    sem_wait(&may_fork);
    is_forking = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    pthread_join(thread, NULL);
    puts("both went on");
}

int main(int count, char **arguments)
{
    argument = arguments[count - 1];
    TELL_STORY(count, arguments, STORY(odd_alignments), STORY(by_pidfd), STORY(fork_beside_popen));
    return 0;
}
