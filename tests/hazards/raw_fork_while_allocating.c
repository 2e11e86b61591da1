/* Calls _Fork and clone, which run no fork handlers, while two threads allocate. On glibc the
 * children can allocate, as no other thread uses their arena. 1,000 blocks of 4,001 bytes stay live
 * in the parent. */
#include "tests/hazards/hazard.h"

#include <stdatomic.h>

static atomic_bool stop;

static void *allocate(void *unused)
{
    while (!stop)
        churn(100);
    return unused;
}

int main(void)
{
    leave_live(500, 4001);
    pthread_t first = start_thread(allocate, NULL);
    pthread_t second = start_thread(allocate, NULL);
    for (int i = 0; i < FEWER_IF_EMULATED(40); i++) {
        stagger(i);
        pid_t child = i % 2 ? _Fork() : raw_clone();
        if (child == 0) {
            churn(200);
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    stop = true;
    join(first);
    join(second);
    leave_live(500, 4001);
    say("the children finished");
    return 0;
}
