/* Usage: old_kernel VERSION host|container COMMAND...
 * Runs a command without what Linux has gained since VERSION: calls, flags, /proc/thread-self, and
 * lines of /proc/PID/status. The filter that does so is hidden, or shown as a container's. */
#include "tests/harm/filter.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define LINUX(major, minor) (100 * (major) + (minor))

enum { ALWAYS = -1 };

static const struct novelty {
    int since;
    int call;
    int argument; /* that has the value, or ALWAYS */
    unsigned value;
} novelties[] = {
    {LINUX(3, 15), SYS_renameat2, ALWAYS, 0},
    {LINUX(3, 15), SYS_fcntl, 1, F_OFD_GETLK},
    {LINUX(3, 15), SYS_fcntl, 1, F_OFD_SETLK},
    {LINUX(3, 17), SYS_getrandom, ALWAYS, 0},
    {LINUX(3, 17), SYS_memfd_create, ALWAYS, 0},
    {LINUX(4, 4), SYS_mlock2, ALWAYS, 0},
    {LINUX(4, 4), SYS_mlockall, 0, MCL_CURRENT | MCL_ONFAULT},
    {LINUX(4, 11), SYS_statx, ALWAYS, 0},
    {LINUX(4, 14), SYS_membarrier, ALWAYS, 0},
    {LINUX(4, 14), SYS_madvise, 2, MADV_WIPEONFORK},
    {LINUX(5, 1), SYS_pidfd_send_signal, ALWAYS, 0},
    {LINUX(5, 3), SYS_pidfd_open, ALWAYS, 0},
    {LINUX(5, 3), SYS_clone3, ALWAYS, 0},
    {LINUX(5, 6), SYS_openat2, ALWAYS, 0},
    {LINUX(5, 6), SYS_pidfd_getfd, ALWAYS, 0},
    {LINUX(5, 8), SYS_faccessat2, ALWAYS, 0},
    {LINUX(5, 9), SYS_close_range, ALWAYS, 0},
    {LINUX(5, 14), SYS_madvise, 2, MADV_POPULATE_READ},
    {LINUX(5, 14), SYS_madvise, 2, MADV_POPULATE_WRITE},
};

static const struct {
    int since;
    const char *label;
} status_lines[] = {{LINUX(4, 1), "NS"}, {LINUX(4, 5), "Rss"}, {LINUX(5, 9), "Seccomp_filters"}};

static int version;
static bool is_container;

static void answer_call(struct filter *filter, int call, int argument, unsigned value,
                        unsigned verdict)
{
    load_word(filter, offsetof(struct seccomp_data, nr));
    skip_unless(filter, (unsigned)call, argument == ALWAYS ? 1 : 3);
    if (argument != ALWAYS) {
        load_word(filter, (unsigned)(offsetof(struct seccomp_data, args) + 8 * (size_t)argument));
        skip_unless(filter, value, 1);
    }
    decide(filter, verdict);
}

/* Returns the descriptor that is asked about each openat. */
static int install_old_kernel(void)
{
    struct filter filter = {0};
    for (const struct novelty *novelty = novelties; novelty < novelties + COUNT_OF(novelties);
         novelty++) {
        if (novelty->since > version)
            answer_call(&filter, novelty->call, novelty->argument, novelty->value,
                        SECCOMP_RET_ERRNO | (novelty->argument == ALWAYS ? ENOSYS : EINVAL));
    }
    answer_call(&filter, SYS_prctl, 0, is_container ? PR_CAPBSET_READ : PR_GET_SECCOMP,
                SECCOMP_RET_ERRNO | 0);
    if (is_container)
        answer_call(&filter, SYS_unshare, 0, CLONE_FILES, SECCOMP_RET_ERRNO | EPERM);
    answer_call(&filter, SYS_openat, ALWAYS, 0, SECCOMP_RET_USER_NOTIF);
    decide(&filter, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){filter.length, filter.steps});
    CHECK(listener >= 0);
    return (int)listener;
}

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void write_old_line(int file, const char *line)
{
    for (size_t i = 0; i < COUNT_OF(status_lines); i++)
        if (status_lines[i].since > version && starts(line, status_lines[i].label))
            return;
    if (starts(line, "Seccomp:"))
        line = is_container ? "Seccomp:\t2\n" : "Seccomp:\t0\n";
    dprintf(file, "%s", starts(line, "NoNewPrivs:") ? "NoNewPrivs:\t0\n" : line);
}

/* A file with what the thread would read at that path, or -1. */
static int old_status(pid_t thread, const char *path)
{
    char real[128];
    char line[4096];
    if (starts(path, "/proc/thread-self/") || starts(path, "/proc/self/"))
        snprintf(real, sizeof real, "/proc/%d/status", thread);
    else
        snprintf(real, sizeof real, "/proc/%d/root%s", thread, path);
    FILE *status = fopen(real, "r");
    if (!status)
        return -1;
    int file = memfd_create("status", 0);
    while (fgets(line, sizeof line, status))
        write_old_line(file, line);
    CHECK(fclose(status) == 0 && lseek(file, 0, SEEK_SET) == 0);
    return file;
}

static void answer_open(int listener, const struct seccomp_notif *call)
{
    char path[64] = {0};
    /* In two parts, since a read that crosses into an unmapped page fails whole. */
    size_t page_bytes = (size_t)getpagesize();
    size_t first = page_bytes - call->data.args[1] % page_bytes;
    struct iovec from[] = {{(void *)call->data.args[1], first},
                           {(void *)(call->data.args[1] + first), sizeof path}};
    process_vm_readv((pid_t)call->pid, &(struct iovec){path, sizeof path - 1}, 1, from, 2, 0);
    struct seccomp_notif_resp answer = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (version < LINUX(3, 17) && starts(path, "/proc/thread-self")) {
        answer = (struct seccomp_notif_resp){.id = call->id, .error = -ENOENT};
    } else if (starts(path, "/proc/") && strcmp(strrchr(path, '/'), "/status") == 0) {
        int file = old_status((pid_t)call->pid, path);
        struct seccomp_notif_addfd gift = {call->id, SECCOMP_ADDFD_FLAG_SEND, (unsigned)file, 0,
                                           O_CLOEXEC};
        bool is_answered = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) >= 0;
        close(file);
        if (is_answered)
            return;
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* Until the last process with the filter has gone. */
static void supervise(int listener)
{
    struct pollfd asked = {.fd = listener, .events = POLLIN};
    while (poll(&asked, 1, -1) > 0 && (asked.revents & POLLIN)) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
            answer_open(listener, &call);
    }
}

int main(int count, char **arguments)
{
    char *minor;
    CHECK(count > 3);
    version = LINUX((int)strtol(arguments[1], &minor, 10), 0);
    version += (int)strtol(minor + 1, NULL, 10);
    is_container = strcmp(arguments[2], "container") == 0;

    /* The supervisor shares our descriptors until the exec, and is no child of the command's. */
    int channel[2];
    int listener;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0);
    long middle = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (middle == 0) {
        if (syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0) != 0)
            _exit(0);
        CHECK(read(channel[1], &listener, sizeof listener) > 0 && unshare(CLONE_FILES) == 0);
        CHECK(write(channel[1], "", 1) == 1 && close_range(0, (unsigned)listener - 1, 0) == 0);
        supervise(listener);
        _exit(0);
    }
    CHECK(waitpid((pid_t)middle, NULL, 0) == middle);
    listener = install_old_kernel();
    CHECK(write(channel[0], &listener, sizeof listener) > 0 && read(channel[0], &(char){0}, 1) > 0);
    execvp(arguments[3], arguments + 3);
    return 127;
}
