/* confines_workers SANDBOX WHO WORKERS [kill]
 * Forks workers that hold 1, 2, 3... MiB in blocks of 1 KiB. With `kill` the last is killed, once
 * its input has ended. WHO enters the sandbox: the "parent" before it forks, or each "worker". */
#include "tests/harm/filter.h"

#define WORKER_CALLS MALLOC_CALLS, THREAD_CALLS, FORK_CALLS, SYS_read, SYS_kill, SYS_getpid

static void enter(const char *sandbox)
{
    if (strcmp(sandbox, "root") == 0)
        CHECK(chroot("jail") == 0 && chdir("/") == 0);
    else if (strcmp(sandbox, "filter") == 0)
        confine(CALLS(WORKER_CALLS), SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
    else if (strcmp(sandbox, "descriptors") == 0)
        set_limit(RLIMIT_NOFILE, 0);
    else if (strcmp(sandbox, "no_sharing") == 0)
        confine(CALLS(SYS_brk, SYS_mmap, SYS_munmap, SYS_write, SYS_exit_group, THREAD_CALLS,
                      FORK_CALLS, SYS_read, SYS_kill, SYS_getpid),
                SECCOMP_RET_KILL_PROCESS, THIS_THREAD);
}

static void work(int number, bool is_killed)
{
    for (int i = 0; i < number * KIB; i++)
        untouched(KIB);
    if (is_killed) {
        print_to(STDOUT_FILENO, "ready %d\n", getpid());
        await_end_of_input();
        kill(getpid(), SIGKILL);
    }
    exit(0);
}

int main(int count, char **arguments)
{
    CHECK(count >= 4);
    bool is_parents = strcmp(arguments[2], "parent") == 0;
    int workers = atoi(arguments[3]);
    free(untouched(100));
    if (is_parents)
        enter(arguments[1]);
    for (int number = 1; number <= workers; number++) {
        bool is_killed = count > 4 && number == workers;
        pid_t worker = fork();
        if (worker == 0 && !is_parents)
            enter(arguments[1]);
        if (worker == 0)
            work(number, is_killed);
        CHECK(wait_for(worker) == (is_killed ? SIGKILL : 0));
    }
    return 0;
}
