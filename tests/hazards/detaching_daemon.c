/* Reads a copy of itself through a pipe, which must close when that copy detaches although it lives
 * on. The daemon leaves 100 blocks of 5,001 bytes live, the parent 1,000 of 4,001 bytes. */
#include "tests/hazards/hazard.h"

#include <fcntl.h>
#include <sys/prctl.h>

static int be_daemon(void)
{
    int release = dup(STDIN_FILENO);
    CHECK(daemon(0, 0) == 0);
    CHECK(dup2(release, STDIN_FILENO) == STDIN_FILENO);
    stagger(0);
    leave_live(100, 5001);
    await_end_of_input();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return be_daemon();
    int output[2];
    int release[2];
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    CHECK(pipe2(output, O_CLOEXEC) == 0 && pipe2(release, O_CLOEXEC) == 0);
    pid_t starter = fork();
    if (starter == 0) {
        dup2(release[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(output[1], STDERR_FILENO);
        CHECK(execl(argv[0], argv[0], "daemon", (char *)NULL) == 0);
    }
    CHECK(close(output[1]) == 0 && dup2(output[0], STDIN_FILENO) == STDIN_FILENO);
    await_end_of_input();

    int status = -1;
    CHECK(wait_for(starter) == 0 && waitpid(-1, &status, WNOHANG) == 0);
    stagger(1);
    CHECK(close(release[1]) == 0 && wait(&status) > 0 && status == 0);
    leave_live(1000, 4001);
    say("the pipe closed before the daemon ended");
    return 0;
}
