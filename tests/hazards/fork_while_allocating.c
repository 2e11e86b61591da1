/* Forks 100 times while two threads allocate; the fork handlers and every child allocate too.
 * No process may deadlock. The parent leaves 1,000 blocks of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

#include <stdatomic.h>

static atomic_bool stop;
/* Without a bound for each fork, the threads could keep the forking one from a lock for long. */
static atomic_int turns_left;

static void allocate_in_handler(void)
{
    churn(20);
}

static void *allocate(void *unused)
{
    while (!stop) {
        if (turns_left-- > 0)
            churn(100);
        else
            usleep(100);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    CHECK(pthread_atfork(allocate_in_handler, allocate_in_handler, allocate_in_handler) == 0);
    for (int i = 0; i < 2; i++)
        threads[i] = start_thread(allocate, NULL);
    for (int i = 0; i < FEWER_IF_EMULATED(100); i++) {
        turns_left = 40;
        stagger(i);
        pid_t child = fork();
        if (child == 0) {
            churn(200);
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        join(threads[i]);
    leave_live(1000, 4001);
    say("the children finished");
    return 0;
}
