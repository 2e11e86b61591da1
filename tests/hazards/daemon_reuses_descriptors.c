/* Closes every descriptor above 2, reuses 3 to 999 for its own files, then allocates. Nothing else
 * may read, write or close those files. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <sys/mman.h>

enum { FIRST = 3, END = 1000 };

static const char record[] = "private record";

static void allocate_at_depths(int depth)
{
    volatile char frame[4096];
    frame[0] = 1;
    churn(100);
    if (depth > 0)
        allocate_at_depths(depth - 1);
    CHECK(frame[0] == 1);
}

static void *serve(void *unused)
{
    allocate_at_depths(16);
    leave_live(1000, 4001);
    return unused;
}

int main(void)
{
    churn(500);
    closefrom(FIRST);
    for (int fd = FIRST; fd < END; fd++) {
        CHECK(memfd_create("record", 0) == fd);
        CHECK(pwrite(fd, record, sizeof record, 0) == sizeof record);
    }
    join(start_thread(serve, NULL));
    for (int fd = FIRST; fd < END; fd++) {
        char found[64];
        CHECK(lseek(fd, 0, SEEK_CUR) == 0);
        CHECK(read(fd, found, sizeof found) == sizeof record);
        CHECK(memcmp(found, record, sizeof record) == 0);
    }
    say("997 files untouched");
    return 0;
}
