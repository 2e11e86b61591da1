/* A killed process leaves its figures in shared memory; nothing else stays there, and nothing that
 * another put there is trusted. */
#include "tests/support/test.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *use_private_records(void)
{
    sandbox_private_shared_memory("size=256m");
    return textf("/dev/shm/heaptally-%u", geteuid());
}

/* It holds 1,000 blocks of 4,001 bytes until its input ends. */
static struct job *start_holder(void)
{
    struct job *job = JOB_START(.argv = ARGS(HAZARD("resets_sigusr1")), .preload = true);
    job_await(job, "ready");
    return job;
}

static mode_t permissions_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(lstat(path, &status), 0);
    return status.st_mode & ALLPERMS;
}

TEST(killed_process_is_recovered_up_to_its_last_allocation)
{
    use_private_records();
    json_t *process = recovered_process(job_stop(start_holder(), SIGKILL)->pid);
    ck_assert_str_eq(string_at(process, "state"), "killed");
    ck_assert_int_eq(int_at(process, "totals.allocations"), 1000);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 4001000);
    ck_assert_int_eq(int_at(process, "totals.peak_bytes"), 4001000);
}

TEST(two_hundred_kills_at_random_moments_leave_tables_that_add_up)
{
    enum { SEED = 3, MOST_LIVE_BYTES = 520 * 5000 };
    use_private_records();
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 200; i++) {
        struct job *job =
            JOB_START(.argv = ARGS(PROGRAM("busy_threads"), i % 2 ? "1" : "3"), .preload = true);
        job_await(job, "ready");
        g_usleep((gulong)g_rand_int_range(random, 0, 10000));
        json_t *process = recovered_process(job_stop(job, SIGKILL)->pid);
        ck_assert_int_gt(int_at(row_named(process, "arenas", "busy"), "allocations"), 0);
        ck_assert_int_ge(int_at(process, "totals.live_bytes"), 0);
        ck_assert_int_le(int_at(process, "totals.live_bytes"), MOST_LIVE_BYTES);
        ck_assert_int_le(int_at(process, "totals.peak_bytes"), MOST_LIVE_BYTES);
        assert_tables_add_up(process);
    }
}

static const char *const normal_endings[] = {
    HAZARD("children_without_exec"), HAZARD("detaching_daemon"),        HAZARD("exec_chain"),
    HAZARD("spawned_children"),      HAZARD("main_thread_exits_first"),
};

TEST_EACH(no_record_is_left_after_a_normal_end, normal_endings)
{
    use_private_records();
    assert_status(RUN_PRELOADED(normal_endings[_i]), 0);
    ck_assert_uint_eq(files_count(RECORDS), 0);
}

TEST(records_are_private_whatever_the_umask)
{
    const char *folder = use_private_records();
    umask(0);
    start_holder();
    ck_assert_uint_eq(permissions_of(folder), S_IRWXU);
    ck_assert_uint_eq(permissions_of(file_matching(RECORDS)), S_IRUSR | S_IWUSR);
}

static const char *const plantings[] = {
    "mkdir -m 700 bait && ln -s \"$PWD/bait\" \"$0\"",
    "ln -s \"$PWD/bait\" \"$0\"",
    "mkdir -m 777 \"$0\"",
    "touch \"$0\"",
    "mkfifo \"$0\"",
};

TEST_EACH(planted_folder_is_not_used_and_counting_goes_on, plantings)
{
    const char *folder = use_private_records();
    assert_status(RUN("sh", "-c", plantings[_i], folder), 0);
    struct job *job = start_holder();
    ck_assert_uint_eq(files_count(textf("%s/*", folder)), 0);
    assert_status(job_finish(job), 0);
    json_t *process = final_process(PROFILES);
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), 4001000);
    assert_matches(string_at(process, "warnings.0"), "(?i)shared|shm");
}

TEST(record_that_became_a_symlink_is_not_followed)
{
    use_private_records();
    pid_t pid = job_stop(start_holder(), SIGKILL)->pid;
    const char *record = file_matching(RECORDS);
    ck_assert_int_eq(rename(record, "/dev/shm/elsewhere"), 0);
    ck_assert_int_eq(symlink("/dev/shm/elsewhere", record), 0);
    struct job *report = RUN(HEAPTALLY, "report", textf("%d", pid));
    ck_assert_int_ne(report->status, 0);
    ck_assert_int_eq(report->signal, 0);
    ck_assert(file_exists("/dev/shm/elsewhere"));
}
