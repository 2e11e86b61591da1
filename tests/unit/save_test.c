#include "report/output.h"
#include "stats/text/save.h"
#include "tests/support/test.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct scratch scratch;
static char path[PATH_MAX];

static const char *save(const char *folder, const struct process *process)
{
    ck_assert_int_eq(profile_save(folder, process, &scratch, path), 0);
    return path;
}

static unsigned mode_of(const char *file)
{
    struct stat status;
    ck_assert_int_eq(stat(file, &status), 0);
    return status.st_mode & 0777;
}

TEST(folders_and_profiles_are_private)
{
    umask(0);
    ck_assert_str_eq(save("a/b", &(struct process){.program = "sort", .pid = 7}),
                     "a/b/sort.7.json");
    ck_assert_uint_eq(mode_of("a"), 0700);
    ck_assert_uint_eq(mode_of("a/b"), 0700);
    ck_assert_uint_eq(mode_of(path), 0600);
}

TEST(a_taken_name_gives_way_to_another)
{
    save("out", &(struct process){.program = "sh", .pid = 7, .host = "first"});
    ck_assert_str_eq(save("out", &(struct process){.program = "sh", .pid = 7, .host = "second"}),
                     "out/sh-2.7.json");
    ck_assert_str_eq(string_at(load_processes("out/sh.7.json"), "0.host"), "first");
    ck_assert_uint_eq(files_count("out/.[!.]*"), 0);
}

TEST(a_hostile_program_name_stays_inside_the_folder)
{
    ck_assert_str_eq(save("out", &(struct process){.program = "../a b\n\xff", .pid = 7}),
                     "out/_._a_b__.7.json");
    ck_assert_str_eq(string_at(load_processes(path), "0.program"), "../a b\n\\xff");
}

TEST(a_file_size_limit_leaves_no_file_and_raises_no_signal)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
    int result = profile_save("out", &(struct process){.program = "sort"}, &scratch, path);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_int_eq(result, -EFBIG);
    ck_assert_str_eq(RUN("ls", "-A", "out")->out, "");
}

TEST(a_large_profile_within_the_limit_is_whole)
{
    static struct timeline_point points[5000];
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB});
    save("out", &(struct process){.program = "sort", .timeline = {points, COUNT_OF(points)}});
    ck_assert_uint_eq(json_array_size(value_at(load_processes(path), "0.timeline")),
                      COUNT_OF(points));
}

TEST(a_full_disk_leaves_no_file)
{
    static struct timeline_point points[5000];
    sandbox_private_shared_memory("size=16k");
    const struct process process = {.program = "sort", .timeline = {points, COUNT_OF(points)}};
    ck_assert_int_eq(profile_save("/dev/shm/out", &process, &scratch, path), -ENOSPC);
    ck_assert_str_eq(RUN("ls", "-A", "/dev/shm/out")->out, "");
}

TEST(an_interrupted_command_leaves_no_file)
{
    mkdir("out", 0700);
    pid_t command = fork();
    if (command == 0) {
        struct output output;
        (void)signal(SIGINT, SIG_DFL);
        if (output_open(&output, "out/heap.html", NULL, MODE_SHARED, NULL))
            (void)raise(SIGINT);
        _exit(0);
    }
    int status;
    waitpid(command, &status, 0);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    ck_assert_str_eq(RUN("ls", "-A", "out")->out, "");
}

TEST(pruning_spares_the_snapshots_of_a_namesake)
{
    save("out", &(struct process){.program = "db", .pid = 7, .snapshot = 1, .start_unix_ns = 10});
    for (int number = 1; number <= 4; number++) {
        const struct process process = {
            .program = "db", .pid = 7, .snapshot = number, .start_unix_ns = 1};
        save("out", &process);
        snapshots_prune("out", &process, 2);
    }
    ck_assert_str_eq(RUN("ls", "out")->out,
                     "db.7.snapshot-1.json\ndb.7.snapshot-3.json\ndb.7.snapshot-4.json\n");
}

static const struct {
    const char *filter; /* what jq makes of the snapshot */
    const char *layout;
    bool is_ours;
} rewritings[] = {
    {".", "--compact-output", true},
    {".", "--sort-keys", true},
    {"{note: (\"\\\"]}\\\\\" * 300), more: [{}, [1]]} + .", "--tab", true},
    {"{before: .processes[0]} + . | .processes[0].start_unix_ns = 123", "--ascii-output", false},
    {".processes[0] |= {parent: .} + . + {start_unix_ns: 1}", "--ascii-output", false},
    {".processes[0]", "--ascii-output", false},
    {"tojson | .[:index(\"12,\") + 2]", "--join-output", false},
};

TEST_EACH(pruning_knows_a_snapshot_by_its_meaning_and_not_its_layout, rewritings)
{
    struct process process = {.program = "db", .pid = 7, .snapshot = 1, .start_unix_ns = 12};
    save("out", &process);
    file_put(path,
             assert_status(RUN("jq", rewritings[_i].layout, rewritings[_i].filter, path), 0)->out);
    process.snapshot = 2;
    snapshots_prune("out", &process, 1);
    ck_assert_uint_eq(files_count("out/*"), !rewritings[_i].is_ours);
}
