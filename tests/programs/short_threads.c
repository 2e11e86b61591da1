/* short_threads COUNT: runs that many threads named "brief", 20 at a time. Each allocates 100
 * bytes and frees them, and 50 more that the main thread frees. */
#include "tests/hazards/hazard.h"

enum { AT_A_TIME = 20 };

static void *run(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "brief");
    free(malloc(100));
    return malloc(50);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pthread_t threads[AT_A_TIME];
    for (int left = atoi(argv[1]); left > 0; left -= AT_A_TIME) {
        for (int i = 0; i < AT_A_TIME; i++)
            threads[i] = start_thread(run, NULL);
        for (int i = 0; i < AT_A_TIME; i++)
            free(join(threads[i]));
    }
    return 0;
}
