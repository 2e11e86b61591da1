/* Threads allocate, for the first time, with a cancellation pending. No allocator call may act on
 * it, and their cleanup handlers allocate too. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

static void clean_up(void *unused)
{
    (void)unused;
    churn(50);
    leave_live(50, 4001);
}

static void *run(void *finished)
{
    pthread_cleanup_push(clean_up, NULL);
    CHECK(pthread_cancel(pthread_self()) == 0);
    churn(500);
    free(malloc(64 * MIB));
    leave_live(50, 4001);
    *(bool *)finished = true;
    pthread_testcancel();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        bool finished = false;
        CHECK(join(start_thread(run, &finished)) == PTHREAD_CANCELED && finished);
    }
    say("10 threads were cancelled where they chose");
    return 0;
}
