/* short_threads COUNT: runs that many threads named "brief", 20 at a time. Each allocates 100
 * bytes and frees them, and 50 more that the main thread frees. */
#include "tests/hazards/hazard.h"

enum { AT_A_TIME = 20 };

static void *run(void *meeting)
{
    pthread_setname_np(pthread_self(), "brief");
    free(malloc(100));
    void *block = malloc(50);
    if (meeting)
        pthread_barrier_wait(meeting);
    return block;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pthread_t threads[AT_A_TIME];
    /* The first ones meet, so the most that live at once does not depend on the scheduler. */
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, AT_A_TIME);
    for (int started = 0; started < atoi(argv[1]); started += AT_A_TIME) {
        for (int i = 0; i < AT_A_TIME; i++)
            threads[i] = start_thread(run, started ? NULL : &meeting);
        for (int i = 0; i < AT_A_TIME; i++)
            free(join(threads[i]));
    }
    return 0;
}
