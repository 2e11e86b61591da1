/* short_threads COUNT: runs that many threads named "brief" in turn. Each allocates 100 bytes and
 * frees them, and 50 more that the main thread frees. */
#include "tests/hazards/hazard.h"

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
    for (int left = atoi(argv[1]); left > 0; left--)
        free(join(start_thread(run, NULL)));
    return 0;
}
