/* What the kernel says of a process is read rightly in awkward cases too. */
#include "stats/host/process_id.h"
#include "stats/host/procfs.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

TEST(name_with_brackets_and_blanks_does_not_shift_the_fields)
{
    struct procfs_stat stat;
    prctl(PR_SET_NAME, ") Z 1 (2) 3");
    ck_assert_int_eq(procfs_read_stat(getpid(), "stat", &stat), 0);
    ck_assert_int_eq(stat.state, 'R');
    ck_assert_int_eq(stat.parent, getppid());
}

/* Only root may join groups, so the file is made up. Every figure comes to lie across two pieces.
 */
TEST(figures_are_found_after_a_list_of_groups_of_any_length)
{
    const char *path = textf("/proc/%d/status", getpid());
    sandbox_private_shared_memory("size=1m"); /* for its mount namespace */
    file_put("/dev/shm/status", "");
    ck_assert_int_eq(mount("/dev/shm/status", path, NULL, MS_BIND, NULL), 0);
    for (int width = 8000; width < 8200; width++) {
        FILE *file = fopen("/dev/shm/status", "w");
        fprintf(file, "Groups:%*d\nVmHWM:\t  765432 kB\nVmRSS:\t  123456 kB\nSeccomp:\t2\n", width,
                1);
        fclose(file);
        struct procfs_status status = procfs_read_status(getpid());
        ck_assert_int_eq(status.max_rss_kib, 765432);
        ck_assert_int_eq(status.rss_kib, 123456);
        ck_assert_int_eq(status.seccomp_mode, 2);
        ck_assert_int_eq(status.swapped_kib, -1);
    }
}

TEST(process_is_not_taken_for_dead_for_want_of_a_descriptor)
{
    struct process_id id;
    struct rlimit limit;
    ck_assert_int_eq(process_identify(0, &id, NULL), 0);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    bool alive = process_is_alive(&id);
    setrlimit(RLIMIT_NOFILE, &limit);
    ck_assert(alive);
}

TEST(another_process_with_the_same_pid_is_not_alive)
{
    struct process_id id;
    ck_assert_int_eq(process_identify(0, &id, NULL), 0);
    ck_assert(process_is_alive(&id));
    id.start_ticks -= 2;
    ck_assert(!process_is_alive(&id));
}
