/* However a process starts and ends, it leaves one true profile, in the right folder. */
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORIES PROGRAM("starts_and_ends")

enum { KEPT_BYTES = 1000 * 4001 };

TEST(profiling_goes_on_when_daemon_cannot_fork)
{
    assert_status(RUN_PRELOADED(STORIES, "daemon"), 0);
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), KEPT_BYTES);
}

TEST(filter_is_noticed_when_prctl_is_called_by_number)
{
    sandbox_private_shared_memory("size=64m");
    struct job *job = assert_status(RUN_PRELOADED(STORIES, "filter"), 0);
    ck_assert_int_eq(int_at(recovered_process(job->pid), "totals.live_bytes"), KEPT_BYTES);
}

TEST(failed_exec_takes_back_its_profile_and_not_a_later_snapshot)
{
    struct job *job = assert_status(RUN_PRELOADED(STORIES, "exec"), 0);
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), KEPT_BYTES);
    ck_assert(file_exists(textf(PROFILES "/starts_and_ends.%d.snapshot-1.json", job->pid)));
}

TEST(library_that_quits_from_its_constructor_leaves_a_profile)
{
    const char *preload = "LD_PRELOAD=" SHIM " " PROGRAM("quits_early_plugin.so");
    assert_status(JOB_RUN(.argv = ARGS("true"), .preload = true, .env = ARGS(preload)), 7);
    ck_assert_int_eq(int_at(final_process(PROFILES), "totals.live_bytes"), KEPT_BYTES);
}

TEST(spawned_child_that_starts_after_its_parent_has_ended_is_no_root)
{
    sandbox_private_shared_memory("size=64m");
    ck_assert_int_eq(mkfifo("gate", S_IRWXU), 0);
    assert_status(RUN_PRELOADED(STORIES, "orphan"), 0);
    close(open("gate", O_WRONLY));
    WAIT_UNTIL(files_count("*/true.*.json") == 1);
    ck_assert_uint_eq(files_count(PROFILES "/*.json"), 2);
    WAIT_UNTIL(files_count(RECORDS) == 0);
}

static const char *const shell_starters[] = {"popen", "system"};

TEST_EACH(shell_that_starts_after_its_parent_has_ended_is_no_root, shell_starters)
{
    sandbox_private_shared_memory("size=64m");
    ck_assert_int_eq(mkfifo("gate", S_IRWXU), 0);
    struct job *job = JOB_RUN(.argv = ARGS(STORIES, shell_starters[_i]), .preload = true,
                              .env = ARGS("HEAPTALLY_OUTPUT"));
    assert_status(job, 0);
    close(open("gate", O_WRONLY));
    WAIT_UNTIL(files_count("*/sh.*.json") == 1);
    ck_assert_uint_eq(files_count("heaptally.*"), 1);
    WAIT_UNTIL(files_count(RECORDS) == 0);
}

TEST(child_keeps_its_own_folder_though_the_name_ends_its_parents)
{
    assert_status(RUN_PRELOADED("dash", "-c", "HEAPTALLY_OUTPUT=files /bin/true; :"), 0);
    ck_assert_str_eq(string_at(final_process("files"), "program"), "true");
}

/* With threads, the kernel takes milliseconds to grow it. */
TEST(exit_does_not_grow_the_table_of_descriptors)
{
    assert_status(RUN_PRELOADED(STORIES, "descriptors"), 0);
}

TEST(record_of_a_killed_process_causes_no_search_for_ancestors)
{
    sandbox_private_shared_memory("size=64m");
    assert_status(RUN_PRELOADED("dash", "-c", "kill -KILL $$"), 128 + SIGKILL);
    ck_assert_uint_eq(files_count(RECORDS), 1);
    struct job *job = assert_status(RUN("strace", "-E", "LD_PRELOAD=" SHIM, "true"), 0);
    assert_contains(job->err, "/dev/shm/heaptally-");
    assert_lacks(job->err, textf("/proc/%d/stat", job->pid));
}

TEST(record_of_a_small_process_takes_few_pages)
{
    struct stat status;
    sandbox_private_shared_memory("size=64m");
    assert_status(RUN_PRELOADED("dash", "-c", "kill -KILL $$"), 128 + SIGKILL);
    ck_assert_int_eq(stat(file_matching(RECORDS), &status), 0);
    /* A process that is held up keeps a few moments more. */
    ck_assert_int_le(status.st_blocks * S_BLKSIZE, larger(56 * KIB, 4 * getpagesize()));
}
