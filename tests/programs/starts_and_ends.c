/* Awkward ways to start another program and to end, chosen by its argument. Each story leaves 1,000
 * blocks of 4,001 bytes live. */
#include "interpose/platform/cpu.h"
#include "tests/hazards/hazard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The filter lasts until the next call. */
static struct sock_fprog *filter_for(unsigned call, unsigned answer)
{
    static struct sock_filter rules[4];
    static struct sock_fprog filter = {COUNT_OF(rules), rules};
    const struct sock_filter wanted[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    memcpy(rules, wanted, sizeof rules);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return &filter;
}

/* The shim does not see this filter, which stands for a limit on processes that binds root too. */
static void fail_to_become_a_daemon(void)
{
    struct sock_fprog *filter = filter_for(SYS_clone, SECCOMP_RET_ERRNO | EAGAIN);
    CHECK(cpu_system_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)filter, 0, 0, 0) == 0);
    CHECK(daemon(1, 1) == -1 && errno == EAGAIN);
}

static void forbid_files_by_number(void)
{
    struct sock_fprog *filter = filter_for(SYS_openat, SECCOMP_RET_KILL_PROCESS);
    CHECK(syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0);
}

/* The kernel sends the signal when the profile is written, just before the exec. */
static void fail_to_exec_after_a_snapshot(void)
{
    const char *folder = getenv("HEAPTALLY_OUTPUT");
    int watch = inotify_init();
    CHECK(folder && mkdir(folder, S_IRWXU) == 0);
    CHECK(inotify_add_watch(watch, folder, IN_CREATE | IN_ONESHOT) >= 0);
    CHECK(fcntl(watch, F_SETOWN, getpid()) == 0 && fcntl(watch, F_SETSIG, SIGUSR1) == 0);
    CHECK(fcntl(watch, F_SETFL, O_ASYNC) == 0);
    CHECK(execl("/", "/", (char *)NULL) == -1);
}

/* The child's loader waits for a writer of the pipe "gate". */
static void leave_a_child_that_has_not_started(void)
{
    char preload[PATH_MAX];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s ./gate", getenv("LD_PRELOAD"));
    CHECK(posix_spawnp(NULL, "true", NULL, NULL, (char *[]){(char[]){"true"}, NULL},
                       (char *[]){preload, NULL}) == 0);
}

static void *run_shell(void *thread_id)
{
    __atomic_store_n((pid_t *)thread_id, gettid(), __ATOMIC_RELEASE);
    CHECK(system(":") == 0); /* NOLINT(cert-env33-c) */
    return NULL;
}

static bool has_child(pid_t thread_id)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "/proc/self/task/%d/children", thread_id);
    int fd = open(text, O_RDONLY);
    bool found = read(fd, text, 1) == 1;
    close(fd);
    return found;
}

/* The shell's loader waits likewise. */
static void leave_a_shell_that_has_not_started(bool by_popen)
{
    static pid_t thread_id;
    char preload[PATH_MAX];
    snprintf(preload, sizeof preload, "%s ./gate", getenv("LD_PRELOAD"));
    CHECK(setenv("LD_PRELOAD", preload, 1) == 0);
    if (by_popen) {
        CHECK(popen(":", "w") != NULL); /* NOLINT(cert-env33-c) */
        return;
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_shell, &thread_id) == 0);
    while (!has_child(__atomic_load_n(&thread_id, __ATOMIC_ACQUIRE)))
        usleep(1000);
}

static void check_for_high_descriptors(void)
{
    enum { FIRST_TABLE = 64, USUAL_LIMIT = 1024 };
    for (int fd = FIRST_TABLE; fd < USUAL_LIMIT; fd++)
        CHECK(fcntl(fd, F_GETFD) == -1);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    if (strcmp(arguments[1], "daemon") == 0)
        fail_to_become_a_daemon();
    else if (strcmp(arguments[1], "filter") == 0)
        forbid_files_by_number();
    else if (strcmp(arguments[1], "exec") == 0)
        fail_to_exec_after_a_snapshot();
    else if (strcmp(arguments[1], "orphan") == 0)
        leave_a_child_that_has_not_started();
    else if (strcmp(arguments[1], "popen") == 0 || strcmp(arguments[1], "system") == 0)
        leave_a_shell_that_has_not_started(strcmp(arguments[1], "popen") == 0);
    else
        CHECK(atexit(check_for_high_descriptors) == 0);
    leave_live(1000, 4001);
    return 0;
}
