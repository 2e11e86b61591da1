/* Zero-byte, overflowing and impossible requests must behave as on glibc. 1,000 blocks of 4,001
 * bytes survive failed reallocs and stay live; 1,000 of 3,001 are freed by realloc(p, 0). */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <stdint.h>

#define CHECK_REFUSED(call) CHECK((errno = 0, (call) == NULL && errno == ENOMEM))

static volatile size_t zero = 0, largest = SIZE_MAX, half = SIZE_MAX / 2 + 1;

static void check_zero_sizes(void)
{
    void *blocks[] = {malloc(zero), malloc(zero), calloc(zero, 8), realloc(NULL, zero),
                      reallocarray(NULL, zero, 8)};
    CHECK(blocks[0] != blocks[1]);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        CHECK(blocks[i] != NULL);
        free(blocks[i]);
    }
}

int main(void)
{
    check_zero_sizes();
    CHECK_REFUSED(malloc(largest));
    CHECK_REFUSED(malloc(largest - 8));
    CHECK_REFUSED(malloc(half / 2));
    CHECK_REFUSED(calloc(half + 1, 2));
    for (int i = 0; i < 1000; i++) {
        char *volatile kept = reallocarray(NULL, 4001, 1);
        CHECK(kept != NULL);
        memset(kept, 'k', 4001);
        CHECK_REFUSED(realloc(kept, largest - (size_t)i % 64));
        CHECK_REFUSED(reallocarray(kept, half + 1, 2));
        void *dropped = calloc(1, 3001);
        CHECK(dropped != NULL && realloc(dropped, zero) == NULL);
        CHECK(kept[0] == 'k' && kept[4000] == 'k');
    }
    say("edge sizes behaved");
    return 0;
}
