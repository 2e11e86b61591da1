/* Closes stdout and stderr in an exit handler; in a second copy a data file then takes descriptor 2
 * and must gain no foreign text. Each copy leaves 1,000 blocks of 4,001 bytes live. */
#include "tests/hazards/hazard.h"

#include <spawn.h>
#include <sys/mman.h>

static const char record[] = "only this";

static void close_streams(void)
{
    if (fclose(stdout) != 0 || fclose(stderr) != 0)
        _exit(1);
}

static void write_data_file(void)
{
    /* Standard input is the data file; the two copies land on descriptors 1 and 2. */
    if (dup(0) != 1)
        _exit(1);
    if (dup(0) != 2 || write(2, record, sizeof record) != sizeof record)
        _exit(1);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        atexit(write_data_file);
    atexit(close_streams);
    leave_live(1000, 4001);
    if (argc > 1)
        return 0;
    int data = memfd_create("data", MFD_CLOEXEC);
    char *arguments[] = {argv[0], (char[]){"writer"}, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    CHECK(data >= 0 && posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, data, 0) == 0);
    CHECK(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    CHECK(wait_for(child) == 0);
    CHECK(lseek(data, 0, SEEK_END) == sizeof record);
    say("data file holds only its record");
    return 0;
}
