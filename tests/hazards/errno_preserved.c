/* errno must be 0 when main starts and, as on glibc, survive free and every successful allocation,
 * in a new thread too. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <errno.h>

static void *exercise(void *unused)
{
    for (int i = 0; i < 500; i++) {
        size_t size = (size_t)16 << i % 17;
        errno = EDOM;
        void *block = i % 2 == 0 ? malloc(size) : calloc(1, size);
        CHECK(block != NULL && errno == EDOM);
        block = realloc(block, 2 * size);
        CHECK(block != NULL && errno == EDOM);
        errno = ERANGE;
        free(block);
        free(NULL);
        CHECK(errno == ERANGE);
    }
    leave_live(500, 4001);
    return unused;
}

int main(void)
{
    int errno_at_start = errno;
    exercise(NULL);
    join(start_thread(exercise, NULL));
    CHECK(errno_at_start == 0);
    say("errno survived");
    return 0;
}
