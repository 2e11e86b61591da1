/* What the hazards share. Each is a correct program, of a kind that preloaded tools have broken,
 * which checks its own behaviour and leaves a known number of blocks live. */
#pragma once

#include "stats/basics.h"
#include "tests/support/emulated.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

__attribute__((noreturn)) static inline void fail(const char *what, const char *file, int line)
{
    dprintf(STDOUT_FILENO, "failed: %s (%s:%d)\n", what, file, line);
    _exit(1);
}

/* Prints a line without stdio, whose buffer would stay live. */
static inline void say(const char *line)
{
    CHECK(write(STDOUT_FILENO, line, strlen(line)) >= 0 && write(STDOUT_FILENO, "\n", 1) == 1);
}

static inline void await_end_of_input(void)
{
    char byte;
    while (read(STDIN_FILENO, &byte, 1) != 0)
        continue;
}

static inline void leave_live(int count, size_t size)
{
    for (int i = 0; i < count; i++) {
        void *block = malloc(size);
        CHECK(block != NULL);
        memset(block, 0x5a, size);
    }
}

/* A number below `bound` that follows from $SEED and `step` alone, so that no other thread or
 * process disturbs it. Without a seed it is 0. */
static inline unsigned seeded(int step, unsigned bound)
{
    const char *seed = getenv("SEED");
    if (!seed)
        return 0;
    uint64_t bits = strtoull(seed, NULL, 10) << 32 | (uint32_t)step;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    return (unsigned)(bits >> 32) % bound;
}

/* Shifts the caller against other threads and processes: at half of the steps, by up to 0.4 ms. */
static inline void stagger(int step)
{
    unsigned choice = seeded(step, 800);
    if (choice % 2)
        usleep(choice / 2);
}

/* Allocates and frees blocks of 16 bytes to 64 KiB. */
static inline void churn(int count)
{
    size_t first = seeded(count, 4096);
    for (int i = 0; i < count; i++) {
        size_t size = 16 * (1 + (first + (size_t)i * 613) % 4096);
        char *block = (char *)malloc(size);
        CHECK(block != NULL);
        block[0] = block[size - 1] = 1;
        free(block);
    }
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* A fork that libc knows nothing of. */
static inline pid_t raw_clone(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
}

/* Returns the wait status of a child: 0 when it exited with 0. */
static inline int wait_for(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

/* Returns the path of a file in the executable's folder, in a static buffer. */
static inline const char *beside_executable(const char *name)
{
    static char path[PATH_MAX + NAME_MAX];
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    CHECK(length > 0);
    path[length] = '\0';
    memcpy(strrchr(path, '/') + 1, name, strlen(name) + 1);
    return path;
}
