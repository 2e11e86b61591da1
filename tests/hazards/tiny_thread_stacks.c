/* Allocates in 10 threads that have the smallest allowed stack and use 4 KiB of it themselves.
 * They must start and must not overflow. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

static void *run(void *unused)
{
    volatile char scratch[4096];
    scratch[0] = scratch[4095] = 7;
    churn(200);
    leave_live(100, 4001);
    CHECK(scratch[0] == 7 && scratch[4095] == 7);
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    for (int i = 0; i < 10; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &attributes, run, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
    say("10 small threads finished");
    return 0;
}
