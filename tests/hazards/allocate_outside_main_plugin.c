/* Holds 500 blocks of 3,001 bytes from its constructor until its destructor. */
#include "tests/hazards/hazard.h"

enum { BLOCKS = 500 };

static void *blocks[BLOCKS];
static int held;

__attribute__((constructor)) static void acquire(void)
{
    for (; held < BLOCKS; held++) {
        blocks[held] = calloc(1, 3001);
        CHECK(blocks[held] != NULL);
    }
}

__attribute__((destructor)) static void release(void)
{
    while (held > 0)
        free(blocks[--held]);
    churn(200);
    say("library blocks freed");
}

int plugin_blocks_held(void)
{
    return held;
}
