#include "report/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* One thread hands out the jobs and uses their results, and cannot keep more than these busy. */
enum { MOST_WORKERS = 4, LEAST_JOBS = 4 };

GThreadPool *workers_new(GFunc work, void *context, size_t jobs)
{
    cpu_set_t usable;
    if (jobs < LEAST_JOBS || sched_getaffinity(0, sizeof usable, &usable) != 0 ||
        CPU_COUNT(&usable) < 2)
        return NULL;
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    g_autoptr(GError) error = NULL;
    GThreadPool *workers =
        g_thread_pool_new(work, context, MIN(CPU_COUNT(&usable), MOST_WORKERS), TRUE, &error);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (!error)
        return workers;
    workers_finish(workers);
    return NULL;
}

void workers_finish(GThreadPool *workers)
{
    if (workers)
        g_thread_pool_free(workers, FALSE, TRUE);
}
