/* What the stories share. Each frees all that it allocates but the kept blocks, and says how many
 * allocations it made, so that its profile can be checked. Only the heap calls here allocate. */
#pragma once

#include "tests/harm/kept.h"
#include "tests/hazards/hazard.h"
#include "tests/programs/page_size.h"
#include "tests/programs/stories.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

static atomic_long allocations_made;

/* Wraps a heap call that may fail. */
static inline void *tallied(void *block)
{
    if (block)
        allocations_made++;
    return block;
}

static inline void *untouched(size_t bytes)
{
    void *block = tallied(malloc(bytes));
    CHECK(block != NULL);
    return block;
}

static inline void *written(size_t bytes)
{
    return memset(untouched(bytes), 0x5a, bytes);
}

static inline void *resized(void *block, size_t bytes)
{
    block = tallied(realloc(block, bytes));
    CHECK(block != NULL);
    return block;
}

/* A list that is linked through its blocks' first words. */
static inline void *pushed(void *list, void *block)
{
    *(void **)block = list;
    return block;
}

static inline void free_list(void *list)
{
    while (list) {
        void *rest = *(void **)list;
        free(list);
        list = rest;
    }
}

/* Blocks of five sizes, from `least_bytes` to three times that. */
static inline void *written_list(size_t total_bytes, size_t least_bytes)
{
    void *list = NULL;
    for (size_t i = 0; i < total_bytes / (2 * least_bytes); i++)
        list = pushed(list, written(least_bytes + i % 5 * least_bytes / 2));
    return list;
}

/* Takes blocks of 16 bytes to 512 KiB, which all allocators serve in several ways, grows some and
 * frees them all. It holds about 2 MiB at most. */
static inline void use_every_size(void)
{
    void *list = NULL;
    for (size_t bytes = 16; bytes <= 256 * KIB; bytes *= 2) {
        for (size_t taken = 0; taken < 8 * KIB; taken += bytes)
            list = pushed(list, untouched(bytes));
        list = resized(pushed(list, untouched(bytes + 8)), 2 * bytes);
    }
    free_list(list);
}

/* A thread's first shrinking heap makes glibc read a file. This gets that over with. */
static inline void shrink_thread_heap(void)
{
    free_list(written_list(MIB, 16 * KIB));
}

static inline unsigned random_below(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)((*state >> 33) % bound);
}

/* Its only system call is one write. */
__attribute__((format(printf, 2, 3))) static inline void print_to(int file, const char *format, ...)
{
    char line[200];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(line, sizeof line, format, values);
    va_end(values);
    CHECK(write(file, line, (size_t)length) == length);
}

static inline void say_figure(int64_t figure)
{
    print_to(STDOUT_FILENO, "%ld\n", figure);
}

static inline void keep_blocks(void)
{
    for (int i = 0; i < KEPT_BLOCKS; i++)
        written(KEPT_BLOCK_BYTES);
}

static inline void say_allocations(void)
{
    print_to(STDERR_FILENO, "made %ld allocations\n", (long)allocations_made);
}

/* The blocks come last where they can, to show that counting has outlived the story. */
static inline void end_story(void)
{
    keep_blocks();
    say_allocations();
}

/* A figure of /proc/self/status that is given in kB, such as "VmRSS". */
static inline int64_t status_bytes(const char *name)
{
    char text[8 * KIB] = {0};
    int file = open("/proc/self/status", O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    const char *line = strstr(text, name);
    CHECK(line != NULL);
    return strtol(strchr(line, ':') + 1, NULL, 10) * KIB;
}

static inline void set_limit(int resource, int64_t bytes)
{
    struct rlimit limit = {(rlim_t)bytes, (rlim_t)bytes};
    CHECK(setrlimit((__rlimit_resource_t)resource, &limit) == 0);
}

/* Or NULL. */
static inline void *mapped(size_t bytes, int protection)
{
    void *pages = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* With a stack that takes little of any limit. */
static inline pthread_t start_lean_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 128 * KIB) == 0);
    CHECK(pthread_create(&thread, &attributes, run, argument) == 0);
    return thread;
}

static inline void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline void mask_signal(int how, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    CHECK(pthread_sigmask(how, &only, NULL) == 0);
}

/* One SIGALRM, at a moment that differs from step to step. */
static inline void alarm_soon(int step)
{
    struct itimerval timer = {.it_value.tv_usec = 40 + step * 37 % 200};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}
