/* Children leave 100 blocks of 5,001 bytes and end by _exit, quick_exit, abort and SIGKILL, each
 * with its usual status. The parent leaves 1,000 blocks of 4,001 bytes and ends by _exit. */
#include "tests/hazards/hazard.h"

#include <signal.h>
#include <sys/prctl.h>

enum ending { PLAIN, QUICK, ABORT, KILL };

static int status_after(enum ending ending)
{
    pid_t child = fork();
    if (child != 0)
        return wait_for(child);
    leave_live(100, 5001);
    if (ending == QUICK) {
        quick_exit(12);
    } else if (ending == ABORT) {
        prctl(PR_SET_DUMPABLE, 0); /* No core file. */
        abort();
    } else if (ending == KILL) {
        raise(SIGKILL);
    }
    _exit(11);
}

int main(void)
{
    CHECK(status_after(PLAIN) == W_EXITCODE(11, 0));
    CHECK(status_after(QUICK) == W_EXITCODE(12, 0));
    CHECK(WTERMSIG(status_after(ABORT)) == SIGABRT);
    CHECK(WTERMSIG(status_after(KILL)) == SIGKILL);
    leave_live(1000, 4001);
    say("4 abrupt endings seen");
    _exit(0);
}
