/* 40 children are ended by a timer whose handler calls _exit or exec, mostly in the middle of an
 * allocator call. None may hang. The parent leaves 1,000 blocks of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

static void leave(int number)
{
    (void)number;
    _exit(0);
}

static void replace(int number)
{
    (void)number;
    execl("/usr/bin/true", "true", (char *)NULL);
}

static void allocate_until_interrupted(size_t block_bytes)
{
    static void *blocks[4000];
    for (;;) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = malloc(block_bytes);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            free(blocks[i]);
    }
}

int main(void)
{
    for (unsigned i = 0; i < 40; i += IS_EMULATED ? 7 : 1) {
        pid_t child = fork();
        if (child == 0) {
            signal(SIGALRM, i % 4 ? leave : replace);
            ualarm(1 + 100 * i + seeded((int)i, 100), 0);
            allocate_until_interrupted(i % 3 ? 3000 : 30000);
        }
        CHECK(wait_for(child) == 0);
    }
    leave_live(1000, 4001);
    say("the children left from a handler");
    return 0;
}
