/* Programs that give heaptally trouble with its files, chosen by the first argument. */
#include "tests/hazards/hazard.h"
#include "tests/programs/stories.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

enum { CHILDREN = 300, LARGEST_CHILD = 200 };

static const char *detail;

static void forbid_files(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){COUNT_OF(rules), rules}) == 0);
}

/* Only root can, and only if that user exists here. */
static void become_nobody(void)
{
    CHECK(setuid(65534) == 0 || errno == EPERM || errno == EINVAL);
}

static void serve(int number)
{
    if (strcmp(detail, "killed_as_nobody") == 0)
        become_nobody();
    leave_live(1, number == LARGEST_CHILD ? MIB : 1000 + (size_t)number * 7 % CHILDREN);
    if (strncmp(detail, "killed", strlen("killed")) == 0)
        raise(SIGKILL);
    else if (strcmp(detail, "exit_as_nobody") == 0)
        become_nobody();
    else if (strcmp(detail, "filtered") == 0)
        forbid_files();
    else if (strcmp(detail, "fail_to_exec") == 0)
        execl("/", "/", (char *)NULL);
    else if (strcmp(detail, "exec") == 0)
        execl("/bin/true", "true", (char *)NULL);
    _exit(0);
}

/* Each child makes one block: one of 1 MiB, and the others each a size from 1,000 to 1,299 bytes.
 * They run four at a time, and end as the second argument says. */
static void server(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        CHECK(i < 4 || wait(NULL) > 0);
        if (fork() == 0)
            serve(i);
    }
    while (wait(NULL) > 0)
        continue;
    say("served");
    await_end_of_input();
}

/* The daemon makes no heap call until its parent has gone and the pipe "gate" has closed. */
static void daemonize(void)
{
    leave_live(1, 100);
    CHECK(daemon(strcmp(detail, "here") == 0, 1) == 0);
    CHECK(dup2(open(getenv("GATE"), O_RDONLY), STDIN_FILENO) == STDIN_FILENO);
    await_end_of_input();
    leave_live(1, 200);
}

static void cloned(void)
{
    pid_t child = raw_clone();
    leave_live(1, 100);
    CHECK(child == 0 || wait_for(child) == 0);
}

/* As xz does: in two steps, and with stderr closed before the exit. */
static void landlock(void)
{
    struct landlock_ruleset_attr rights = {
        .handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_READ_FILE |
                             LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_DIR |
                             LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (int step = 0; step < 2; step++) {
        long rules = syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
        CHECK(rules >= 0 && syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    }
    leave_live(1000, 4001);
    close(STDERR_FILENO);
}

static void snapshots(void)
{
    leave_live(1000, 4001);
    for (int i = 0; i < 20; i++) {
        raise(SIGUSR1);
        execl("/", "/", (char *)NULL);
    }
}

int main(int count, char **arguments)
{
    detail = arguments[count - 1];
    TELL_STORY(count, arguments, STORY(server), STORY(daemonize), STORY(cloned), STORY(landlock),
               STORY(snapshots));
    return 0;
}
