/* stopwatch RESULT_FILE RUNS [NAME=VALUE...] COMMAND...
 *
 * Runs a command RUNS times with those variables, which unlike with env(1) cost it no extra exec.
 * Writes its mean wall time in nanoseconds, its largest resident size in KiB, and its mean
 * processor time in nanoseconds. */
#include "stats/basics.h"

#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static int64_t as_ns(struct timeval time)
{
    return time.tv_sec * SECOND_NS + time.tv_usec * 1000;
}

static void run(char **command)
{
    pid_t child;
    int status;
    int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
    if (error)
        errx(EXIT_FAILURE, "%s: %s", command[0], strerror(error));
    if (waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "%s failed", command[0]);
}

int main(int argc, char **argv)
{
    int runs = argc > 3 ? atoi(argv[2]) : 0;
    if (runs < 1)
        errx(EXIT_FAILURE, "usage: stopwatch RESULT_FILE RUNS [NAME=VALUE...] COMMAND...");
    char **command = argv + 3;
    while (command[1] && strchr(command[0], '='))
        putenv(*command++);

    int64_t start_ns = now_ns();
    for (int i = 0; i < runs; i++)
        run(command);
    long mean_ns = (now_ns() - start_ns) / runs;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    long processor_ns = (as_ns(usage.ru_utime) + as_ns(usage.ru_stime)) / runs;
    FILE *result = fopen(argv[1], "w");
    if (!result || fprintf(result, "%ld %ld %ld\n", mean_ns, usage.ru_maxrss, processor_ns) < 0 ||
        fclose(result))
        err(EXIT_FAILURE, "%s", argv[1]);
    return EXIT_SUCCESS;
}
