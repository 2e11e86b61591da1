/* A thread's first heap call is made by its vfork child. Many threads later, it must not be taken
 * for gone. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <semaphore.h>

enum { THREADS = 20 };

static sem_t started;
static pthread_barrier_t all_started;

static void *work(void *is_first)
{
    pid_t child = is_first ? vfork() : -1;
    if (child <= 0)
        churn(1);
    if (child == 0)
        _exit(0);
    CHECK(child < 0 || wait_for(child) == 0);
    sem_post(&started);
    pthread_barrier_wait(&all_started);
    size_t size = 40 + seeded(0, 200);
    for (int i = 0; i < 20000; i++)
        free(malloc(size));
    leave_live(1000 / THREADS, 4001);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    CHECK(sem_init(&started, 0, 0) == 0 && pthread_barrier_init(&all_started, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start_thread(work, i == 0 ? threads : NULL);
        sem_wait(&started);
        stagger(i);
    }
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    say("every thread kept its own");
    return 0;
}
