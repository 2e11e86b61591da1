/* Moves to an unwritable directory, clears its environment and, if root, becomes an ordinary user.
 * It must go on working. 1,000 blocks of 4,001 bytes stay live, half made before and half after. */
#include "tests/hazards/hazard.h"

#include <errno.h>

enum { NOBODY = 65534 };

int main(void)
{
    char directory[PATH_MAX];
    leave_live(500, 4001);
    CHECK(chdir("/proc") == 0);
    CHECK(clearenv() == 0);
    if (geteuid() == 0) {
        /* A container may lack that user (EINVAL) or the right to switch (EPERM). */
        CHECK((setgid(NOBODY) == 0 && setuid(NOBODY) == 0) || errno == EINVAL || errno == EPERM);
    }
    churn(500);
    leave_live(500, 4001);
    CHECK(getcwd(directory, sizeof directory) != NULL && strcmp(directory, "/proc") == 0);
    say("settled in /proc");
    return 0;
}
