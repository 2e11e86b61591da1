#include "stats/record/layout.h"
#include "tests/support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;

static void write_setting(const char *path, const char *value)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    ck_assert_msg(write(file, value, strlen(value)) > 0, "%s: %s", path, g_strerror(errno));
    close(file);
}

static void enter_user_namespace(void)
{
    const char *user_map = textf("%u %u 1", getuid(), getuid());
    const char *group_map = textf("%u %u 1", getgid(), getgid());
    ck_assert_msg(unshare(CLONE_NEWUSER) == 0, "no user namespace: %s", g_strerror(errno));
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", user_map);
    write_setting("/proc/self/gid_map", group_map);
}

void sandbox_private_shared_memory(const char *options)
{
    if (unshare(CLONE_NEWNS) != 0) {
        enter_user_namespace();
        ck_assert_msg(unshare(CLONE_NEWNS) == 0, "no mount namespace: %s", g_strerror(errno));
    }
    ck_assert_int_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    ck_assert_int_eq(mount("tmpfs", "/dev/shm", "tmpfs", 0, options), 0);
    /* Staged profiles go with their records. All of /var/tmp is hidden, unless we work there. */
    const char *base = "/var/tmp";
    const char *own = textf("%s/heaptally-%u", base, geteuid());
    if (g_str_has_prefix(folder, base) || g_str_has_prefix(BUILD_FOLDER, base) ||
        g_str_has_prefix(SOURCE_FOLDER, base)) {
        mkdir(own, S_IRWXU);
        ck_assert_int_eq(mount("tmpfs", own, "tmpfs", 0, "mode=700"), 0);
    } else {
        ck_assert_int_eq(mount("tmpfs", base, "tmpfs", 0, ""), 0);
    }
}

int sandbox_free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(probe, (struct sockaddr *)&address, length), 0);
    ck_assert_int_eq(getsockname(probe, (struct sockaddr *)&address, &length), 0);
    close(probe);
    return ntohs(address.sin_port);
}

/* Nothing in the user's or a CI server's environment may steer the programs under test. */
static void clean_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (!g_regex_match_simple("^(CK_.*|.*SAN_OPTIONS|TMPDIR)$", *name, 0, 0))
            g_unsetenv(*name);
    }
    g_setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", true);
    g_setenv("SHELL", "/bin/sh", true); /* a service account's own refuses to run */
    g_setenv("LANG", "C.UTF-8", true);
}

void sandbox_prepare(void)
{
    clean_environment();
    /* Orphans, detached daemons too, become the runner's children, so it can end them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void sandbox_enter(void)
{
    folder = g_dir_make_tmp("heaptally-test-XXXXXX", NULL);
    ck_assert(folder && chdir(folder) == 0);
    g_setenv("HOME", folder, true);
}

static void forget_records_of(pid_t pid)
{
    for (char **record = files_matching(textf("/dev/shm/heaptally-%u/%d.*", geteuid(), pid));
         *record; record++)
        unlink(*record);
}

/* Pids come round within one run of the suites, and a later test would find such a record. */
static void forget_records_of_test(void)
{
    g_autofree char *own = realpath(folder, NULL);
    for (char **record = files_matching(textf("/dev/shm/heaptally-%u/[0-9]*", geteuid())); *record;
         record++) {
        char output[PATH_MAX] = "";
        int fd = open(*record, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (own &&
            pread(fd, output, sizeof output - 1,
                  offsetof(struct record_header, lineage.run.output_folder)) > 0 &&
            g_str_has_prefix(output, own))
            unlink(*record);
        close(fd);
    }
}

/* Killing a child hands its own children to the runner, hence the rounds. */
static void end_descendants(void)
{
    for (;;) {
        g_autoptr(GArray) children = children_of(getpid());
        if (children->len == 0)
            return;
        for (guint i = 0; i < children->len; i++) {
            pid_t child = g_array_index(children, pid_t, i);
            kill(child, SIGKILL);
            waitpid(child, NULL, __WALL);
            forget_records_of(child);
        }
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void sandbox_leave(void)
{
    enum { OPEN_FOLDERS = 16 };
    end_descendants();
    forget_records_of_test();
    ck_assert_int_eq(chdir("/"), 0);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    g_free(folder);
}
