/* Replaces itself through each of the nine exec functions, after a call that fails. Those images
 * leave 100 blocks of 5,001 bytes live, half made after the failure; the last 1,000 of 4,001. */
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <fcntl.h>

enum { EXECS = 9 };

static int replace(int step, char *path)
{
    char next[] = {(char)('1' + step), '\0'};
    char *arguments[] = {path, next, NULL};
    switch (step) {
    case 0:
        return execl(path, path, next, (char *)NULL);
    case 1:
        return execlp(path, path, next, (char *)NULL);
    case 2:
        return execle(path, path, next, (char *)NULL, environ);
    case 3:
        return execv(path, arguments);
    case 4:
        return execvp(path, arguments);
    case 5:
        return execvpe(path, arguments, environ);
    case 6:
        return execve(path, arguments, environ);
    case 7:
        return execveat(AT_FDCWD, path, arguments, environ, 0);
    default:
        return fexecve(open(path, O_PATH | O_CLOEXEC), arguments, environ);
    }
}

int main(int argc, char **argv)
{
    int step = argc > 1 ? atoi(argv[1]) : 0;
    if (step < EXECS) {
        leave_live(50, 5001);
        CHECK(replace(step, (char[]){"/dev/null"}) == -1 && errno == EACCES);
        leave_live(50, 5001);
        CHECK(replace(step, argv[0]) == 0);
    }
    leave_live(1000, 4001);
    say("the tenth image ran");
    return 0;
}
