/* Restarts under a 256 MiB address-space limit: malloc must give 128 MiB, fail cleanly and recover,
 * and freed space must be mappable again. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { LIMIT_MIB = 256 };

int main(int argc, char **argv)
{
    if (argc == 1) {
        struct rlimit limit = {LIMIT_MIB * MIB, LIMIT_MIB * MIB};
        CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
        execl("/proc/self/exe", argv[0], "limited", (char *)NULL);
        return 1;
    }
    void *blocks[LIMIT_MIB];
    int count = 0;
    while (count < LIMIT_MIB && (blocks[count] = malloc(MIB)) != NULL)
        count++;
    CHECK(count < LIMIT_MIB && errno == ENOMEM);
    CHECK(count >= 128);
    while (count > 0)
        free(blocks[--count]);
    leave_live(1000, 4001);
    void *after_free = mmap(NULL, 96 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(after_free != MAP_FAILED);
    say("ran out and recovered");
    return 0;
}
