/* Allocates 1,000 blocks of 4,001 bytes and never frees them. */
#include "tests/hazards/hazard.h"

int plugin_fill_cache(void)
{
    int filled = 0;
    for (; filled < 1000; filled++) {
        void *entry = malloc(4001);
        CHECK(entry != NULL);
        memset(entry, 0x5a, 4001);
    }
    return filled;
}
