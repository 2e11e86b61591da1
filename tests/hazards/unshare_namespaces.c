/* Enters new user, mount and pid namespaces, which the kernel refuses a process with a second
 * thread, and starts a child that is pid 1 there. 1,000 blocks of 4,001 bytes stay live. */
#include "tests/hazards/hazard.h"

#include <sched.h>

int main(void)
{
    leave_live(500, 4001);
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(getpid() == 1);
        leave_live(100, 5001);
        return 0;
    }
    CHECK(wait_for(child) == 0);
    churn(500);
    leave_live(500, 4001);
    say("moved into new namespaces");
    return 0;
}
