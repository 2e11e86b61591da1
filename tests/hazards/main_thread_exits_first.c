/* The main thread leaves by pthread_exit, which also empties parts of /proc/self, and the process
 * ends with its last thread. 1,000 blocks of 4,001 bytes stay live, half made by each. */
#include "tests/hazards/hazard.h"

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    stagger(0);
    join(main_thread);
    churn(500);
    leave_live(500, 4001);
    say("outlived the main thread");
    return unused;
}

int main(void)
{
    main_thread = pthread_self();
    leave_live(500, 4001);
    start_thread(outlive_main, NULL);
    stagger(1);
    pthread_exit(NULL);
}
