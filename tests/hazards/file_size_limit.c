/* Lowers its file size limit to 128 KiB, starts threads, and restarts under that limit. No SIGXFSZ
 * may arrive. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <sys/resource.h>

static void *allocate(void *unused)
{
    churn(100);
    leave_live(100, 4001);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){128 * KIB, 128 * KIB}) == 0);
    for (int i = 0; i < 10; i++)
        join(start_thread(allocate, NULL));
    if (argc == 1)
        CHECK(execl("/proc/self/exe", argv[0], "limited", (char *)NULL) == 0);
    say("stayed within the limit");
    return 0;
}
