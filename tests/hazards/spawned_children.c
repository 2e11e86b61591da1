/* Starts a copy of itself by vfork and by posix_spawn; each leaves 100 blocks of 5,001 bytes. Other
 * children, which share its memory, fail to exec. The parent leaves 1,000 of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <spawn.h>

static pid_t vfork_and_exec(const char *path, char **arguments)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(path, arguments);
        _exit(127);
    }
    return child;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        leave_live(100, 5001);
        return 0;
    }
    char *arguments[] = {argv[0], (char[]){"child"}, NULL};
    pid_t child;
    leave_live(500, 4001);
    CHECK(wait_for(vfork_and_exec(argv[0], arguments)) == 0);
    CHECK(wait_for(vfork_and_exec("/no/such/program", arguments)) == W_EXITCODE(127, 0));
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, arguments, environ) == 0);
    CHECK(wait_for(child) == 0);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, environ) == ENOENT);
    leave_live(500, 4001);
    say("2 children ran and 2 could not");
    return 0;
}
