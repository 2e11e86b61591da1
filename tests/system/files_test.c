/* The default folder stays out of the program's way, no profile is lost to a folder that cannot be
 * written, and a run's files have a bound. */
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORIES PROGRAM("leaves_files")
#define HOLD PROGRAM("hold_then")
#define STAGED textf("/var/tmp/heaptally-%u/.staging/*", geteuid())
#define DEFAULT_FOLDER "work/heaptally.*"

enum { KEPT_BYTES = 1000 * 4001 };

static const struct mode {
    const char *setting;
    bool under_run;
} modes[] = {
    {"HEAPTALLY_ALLOCATOR=jemalloc", false},
    {"HEAPTALLY_ALLOCATOR=native", false},
    {"HEAPTALLY_STACKS=all", false},
    {"HEAPTALLY_STACKS=sampled", true},
};

static const struct mode *const bare = &modes[0];
static const struct mode *const under_run = &modes[3];

static void prepare(void)
{
    sandbox_private_shared_memory("size=256m");
    ck_assert_int_eq(mkdir("work", S_IRWXU) + mkfifo("gate", S_IRWXU), 0);
    g_setenv("GATE", keep(g_canonicalize_filename("gate", NULL)), true);
}

/* In the folder "work", with no output folder chosen. */
static struct job *start(const struct mode *mode, const char *const *command)
{
    GStrvBuilder *words = keep(g_strv_builder_new());
    if (mode->under_run)
        g_strv_builder_addv(words, (const char **)ARGS(HEAPTALLY, "run", "--"));
    g_strv_builder_addv(words, (const char **)command);
    return JOB_START(.argv = keep(g_strv_builder_end(words)), .preload = !mode->under_run,
                     .env = ARGS("HEAPTALLY_OUTPUT", mode->setting), .folder = "work");
}

static struct job *play(const struct mode *mode, const char *const *command)
{
    return job_finish(start(mode, command));
}

#define PLAY(mode, ...) assert_status(play(mode, ARGS(__VA_ARGS__)), 0)

static json_t *reported(const char *path)
{
    struct job *job = assert_status(RUN(HEAPTALLY, "report", "--format=json", path), 0);
    return value_at(parse_json(job->out), "processes");
}

static size_t count_published(void)
{
    return files_count(DEFAULT_FOLDER "/*.json");
}

static void open_gate_and_await(size_t profiles)
{
    close(open("gate", O_WRONLY));
    WAIT_UNTIL(files_count(STAGED) == 0 && files_count(RECORDS) == 0);
    ck_assert_uint_eq(count_published(), profiles);
}

TEST_EACH(folder_appears_only_at_the_end_whatever_the_program_cleans, modes)
{
    prepare();
    const char *script = "\"$0\" 4194304 exit; ls -A; rm -rf ./* ./.[!.]*; exec ls -A";
    ck_assert_str_eq(PLAY(&modes[_i], "dash", "-c", script, HOLD)->out, "");
    json_t *processes = final_processes(DEFAULT_FOLDER);
    ck_assert_int_eq(int_at(find_row(processes, "program", "hold_then"), "totals.peak_bytes"),
                     4 * MIB);
    ck_assert_str_eq(string_at(processes, "0.state"), "replaced");
    ck_assert_str_eq(string_at(processes, "-1.program"), "ls");
    ck_assert_uint_eq(files_count(STAGED), 0);
}

TEST_EACH(folder_waits_for_a_daemon_and_can_be_reported_meanwhile, modes)
{
    prepare();
    struct job *job = PLAY(&modes[_i], STORIES, "daemonize", "here");
    assert_contains(job->err, "appears when the last process has ended");
    const char *next = captured(job->err, "^Next +heaptally report (.*)$");
    json_t *so_far = reported(*next == '/' ? next : textf("work/%s", next));
    ck_assert_int_eq(int_at(so_far, "0.totals.live_bytes"), 100);
    ck_assert_uint_eq(files_count("work/*"), 0);
    open_gate_and_await(2);
}

TEST(run_does_not_keep_the_folder_back_for_a_daemon_that_works_elsewhere)
{
    prepare();
    PLAY(under_run, STORIES, "daemonize", "elsewhere");
    ck_assert_uint_eq(count_published(), 1);
    open_gate_and_await(2);
}

TEST(last_descendant_of_a_killed_root_makes_the_folder)
{
    prepare();
    const char *script = "cat \"$GATE\" & /bin/true; kill -KILL $$";
    struct job *job = assert_status(play(bare, ARGS("dash", "-c", script)), 128 + SIGKILL);
    ck_assert_uint_eq(files_count("work/*"), 0);
    close(open("gate", O_WRONLY));
    WAIT_UNTIL(files_count(STAGED) == 0);
    ck_assert_uint_eq(files_count(DEFAULT_FOLDER "/cat.*.json"), 1);
    ck_assert_uint_eq(files_count(DEFAULT_FOLDER "/true.*.json"), 1);
    ck_assert_str_eq(string_at(recovered_process(job->pid), "state"), "killed");
}

static const char *const *const later_commands[] = {
    ARGS("sh", "-c", "\"$0\" report work/heaptally.dash.$(cat pid)", HEAPTALLY),
    ARGS(HEAPTALLY, "run", "-o", PROFILES, "true"),
    ARGS("env", "LD_PRELOAD=" SHIM, "true"),
};

TEST_EACH(folder_of_a_run_that_was_killed_whole_is_made_by_the_next_to_look, later_commands)
{
    prepare();
    play(bare, ARGS("dash", "-c", "echo $$ > ../pid; /bin/true; kill -KILL $$"));
    assert_status(JOB_RUN(.argv = later_commands[_i]), 0);
    ck_assert_uint_eq(files_count(DEFAULT_FOLDER "/true.*.json"), 1);
    ck_assert_uint_eq(files_count(STAGED), 0);
}

static const char *const no_members[] = {
    "env -i cat \"$GATE\" & exec 3> \"$GATE\"; kill -STOP $!",
    "cat \"$GATE\" & exec 3> \"$GATE\"; kill $!",
};

TEST_EACH(folder_does_not_wait_for_a_process_that_will_save_nothing, no_members)
{
    prepare();
    PLAY(bare, "dash", "-c", no_members[_i]);
    ck_assert_uint_ge(files_count(DEFAULT_FOLDER "/dash.*.json"), 1);
}

TEST(processes_that_end_together_leave_nothing_staged)
{
    prepare();
    for (size_t round = 1; round <= 20; round++) {
        PLAY(bare, "dash", "-c", ": & : & : &");
        WAIT_UNTIL(count_published() == 4 * round);
    }
}

TEST(without_locks_every_profile_is_saved_and_nothing_is_staged)
{
    prepare();
    assert_status(RUN("strace", "-f", "-o", "/dev/null", "--inject=fcntl:error=ENOLCK", "-E",
                      "LD_PRELOAD=" SHIM, "dash", "-c", "/bin/true; :"),
                  0);
    ck_assert_uint_eq(files_count("heaptally.*/*.json"), 2);
    ck_assert_uint_eq(files_count(STAGED), 0);
}

TEST_EACH(snapshot_goes_to_the_folder_at_once, modes)
{
    prepare();
    struct job *job = start(&modes[_i], ARGS(HOLD, "1000", "wait"));
    job_await(job, "holding");
    kill(job->pid, SIGUSR1);
    WAIT_UNTIL(files_count(DEFAULT_FOLDER "/*.snapshot-1.json") == 1);
    assert_status(RUN(HEAPTALLY, "snapshot", textf("%d", job->pid)), 0);
    ck_assert_uint_eq(files_count(DEFAULT_FOLDER "/*.snapshot-2.json"), 1);
}

static void mount_work(unsigned long flags, const char *options)
{
    ck_assert_int_eq(mount("tmpfs", "work", "tmpfs", flags, options), 0);
}

TEST_TIMES(read_only_folder_loses_no_snapshot_and_no_profile, 3)
{
    prepare();
    mount_work(MS_RDONLY, "");
    const char *script = "\"$0\" 4096 exit; kill -USR1 $$";
    struct job *job = PLAY(&modes[_i], "dash", "-c", script, HOLD);
    const char *snapshot = captured(job->err, "Read-only file system; it is in (.*snapshot.*)$");
    ck_assert_int_eq(int_at(reported(snapshot), "0.snapshot"), 1);
    json_t *processes = reported(captured(job->err, "; they are in (.*)$"));
    ck_assert_int_eq(int_at(processes, "0.pid"), job->pid);
    ck_assert_int_eq(int_at(processes, "-1.totals.peak_bytes"), 4096);
}

TEST(descendant_says_where_its_snapshot_went)
{
    prepare();
    mount_work(MS_RDONLY, "");
    struct job *job = PLAY(bare, "dash", "-c", "dash -c 'kill -USR1 $$'; :");
    ck_assert_int_eq(int_at(reported(captured(job->err, "it is in (.*snapshot.*)$")), "0.ppid"),
                     job->pid);
}

TEST(snapshot_command_saves_elsewhere_what_the_folder_does_not_take)
{
    prepare();
    mount_work(MS_RDONLY, "");
    struct job *job = start(bare, ARGS(HOLD, "1000", "wait"));
    job_await(job, "holding");
    struct job *series = RUN(HEAPTALLY, "snapshot", "-i", "10ms", "-n", "3", textf("%d", job->pid));
    ck_assert_int_eq(count_occurrences(assert_status(series, 0)->err, "cannot save"), 1);
    ck_assert_int_eq(int_at(reported(captured(series->out, "^(.*-3.json)$")), "0.snapshot"), 3);
}

TEST(run_reports_and_says_where_when_the_command_spoils_the_folder)
{
    prepare();
    struct job *job =
        PLAY(under_run, "dash", "-c", "\"$0\" 4194304 exit; : > heaptally.dash.$$", HOLD);
    assert_contains(job->err, "Peak heap  4.00 MiB in hold_then");
    ck_assert_uint_eq(json_array_size(reported(captured(job->err, "; they are in (.*)$"))), 2);
}

static void fill(const char *folder)
{
    assert_contains(RUN("cp", "/dev/zero", textf("%s/filler", folder))->err, "No space left");
}

TEST_TIMES(full_disk_is_told_once_and_again_at_the_exit, 3)
{
    prepare();
    mount_work(0, "size=64k");
    fill("work");
    g_setenv("HEAPTALLY_QUIET", "1", true);
    struct job *job = JOB_RUN(.argv = ARGS(STORIES, "snapshots"), .preload = true,
                              .env = ARGS("HEAPTALLY_OUTPUT=work/out", modes[_i].setting));
    ck_assert_int_eq(count_occurrences(assert_status(job, 0)->err, "\n"), 2);
    ck_assert_int_eq(count_occurrences(job->err, "No space left on device; it is in"), 2);
    const char *folder = captured(job->err, "it is in (.*)/");
    ck_assert_uint_eq(files_count(textf("%s/*.snapshot-*", folder)), 20);
    ck_assert_int_eq(int_at(final_process(folder), "totals.live_bytes"), KEPT_BYTES);
}

TEST(warning_is_not_repeated_when_there_is_no_room_anywhere)
{
    prepare();
    const char *script = "ulimit -f 1; exec \"$0\" snapshots";
    g_setenv("HEAPTALLY_QUIET", "1", true);
    struct job *job = PLAY(bare, "dash", "-c", script, STORIES);
    ck_assert_int_eq(count_occurrences(job->err, "cannot save"), 2);
}

TEST_EACH(program_under_landlock_gets_its_profile_or_is_told_how, modes)
{
    prepare();
    struct job *job = PLAY(&modes[_i], STORIES, "landlock");
    json_t *process;
    if (modes[_i].under_run) {
        process = final_process(DEFAULT_FOLDER);
    } else {
        ck_assert_int_eq(count_occurrences(job->err, textf("heaptally report %d\n", job->pid)), 1);
        process = recovered_process(job->pid);
    }
    ck_assert_int_eq(int_at(process, "totals.live_bytes"), KEPT_BYTES);
    ck_assert_str_eq(string_at(process, "state"), "exited");
}

enum { CHILDREN = 300, KEPT = 10 };
#define CHILDREN_BYTES (CHILDREN * 1000 + CHILDREN * (CHILDREN - 1) / 2 - 1200 + MIB)

static const struct {
    const char *ending;
    size_t mode;
} servers[] = {
    {"exit", 0},     {"exit", 1},         {"exit", 2},   {"exit", 3},
    {"killed", 0},   {"killed", 1},       {"killed", 2}, {"killed", 3},
    {"filtered", 0}, {"fail_to_exec", 0}, {"exec", 3},
};

static void assert_largest_are_kept(json_t *processes)
{
    int64_t kept_bytes = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        json_t *process = json_array_get(processes, i);
        assert_tables_add_up(process);
        kept_bytes += json_object_get(process, "merged") ? 0 : int_at(process, "totals.peak_bytes");
    }
    ck_assert_int_eq(kept_bytes, MIB + (KEPT - 1) * (1291 + 1299) / 2);
    ck_assert_int_eq(int_at(processes, "0.pid"), int_at(processes, "1.ppid"));
}

TEST_EACH(forking_server_leaves_few_files_and_whole_sums, servers)
{
    prepare();
    g_setenv("HEAPTALLY_KEEP_PROFILES", textf("%d", KEPT), true);
    const struct mode *mode = &modes[servers[_i].mode];
    struct job *job = start(mode, ARGS(STORIES, "server", servers[_i].ending));
    job_await(job, "served");
    ck_assert_uint_le(files_count(textf("%s/*", STAGED)), KEPT + 2);
    ck_assert_uint_lt(files_count(RECORDS), CHILDREN);
    assert_status(job_finish(job), 0);
    ck_assert_uint_eq(files_count(RECORDS) + files_count(STAGED), 0);
    ck_assert_uint_le(count_published(), 1 + KEPT + 2);

    const char *folder = file_matching(DEFAULT_FOLDER);
    json_t *processes = reported(folder);
    ck_assert_int_eq(sum_of(processes, "totals.allocations"), CHILDREN);
    ck_assert_int_eq(sum_of(processes, "totals.allocated_bytes"), CHILDREN_BYTES);
    assert_largest_are_kept(processes);
    const char *text = mode->under_run ? job->err : RUN(HEAPTALLY, "report", folder)->out;
    assert_contains(text, "; 301 processes");
    assert_contains(text, "Calls      300 allocations");
    assert_matches(text, "^Merged +[25]90 smaller profiles");
    assert_lacks(text, "not measured");
    assert_matches(RUN(HEAPTALLY, "diff", folder, folder)->out, "; [36]01 processes in all");
}

static const char *const workers[] = {"exit_as_nobody", "killed_as_nobody"};

TEST_TIMES(workers_that_become_another_user_are_in_the_sums, 2 * COUNT_OF(workers))
{
    prepare();
    g_setenv("HEAPTALLY_KEEP_PROFILES", textf("%d", KEPT), true);
    PLAY(_i % 2 ? under_run : bare, STORIES, "server", workers[_i / 2]);
    ck_assert_uint_le(count_published(), 1 + 2 * (KEPT + 1));
    ck_assert_int_eq(sum_of(final_processes(DEFAULT_FOLDER), "totals.allocated_bytes"),
                     CHILDREN_BYTES);
}

TEST(child_of_a_raw_clone_is_in_the_folder)
{
    prepare();
    PLAY(bare, STORIES, "cloned");
    ck_assert_uint_eq(count_published(), 2);
}

TEST(children_that_meet_a_limit_leave_few_snapshots)
{
    prepare();
    g_setenv("HEAPTALLY_KEEP_PROFILES", textf("%d", KEPT), true);
    g_setenv("HEAPTALLY_ON_LIMIT", "snapshot", true);
    PLAY(&(struct mode){.setting = "HEAPTALLY_LIMIT=500"}, STORIES, "server", "exit");
    ck_assert_uint_eq(files_count(DEFAULT_FOLDER "/*.snapshot-*"), KEPT);
    assert_matches(RUN(HEAPTALLY, "report", file_matching(DEFAULT_FOLDER))->out,
                   "290\\s+met\\s+a\\s+limit");
}

TEST(programs_that_are_not_measured_leave_few_entries_and_are_all_named)
{
    prepare();
    const char *script = "LD_PRELOAD= /bin/false; for i in $(seq 600); do LD_PRELOAD= /bin/true; "
                         "done; ls /dev/shm/*/.awaited* | wc -l";
    struct job *job = PLAY(under_run, "dash", "-c", script);
    ck_assert_int_lt(g_ascii_strtoll(job->out, NULL, 10), 500);
    assert_contains(job->err, "/bin/false was not measured");
    assert_contains(job->err, "/bin/true was not measured");
}

TEST(check_gates_every_process_however_few_are_to_be_kept)
{
    prepare();
    struct job *job =
        JOB_RUN(.argv = ARGS(HEAPTALLY, "check", "--keep-profiles=1", "--runs=1", "--update",
                             "--baseline=base", "--", STORIES, "server", "killed"),
                .input = "");
    assert_status(job, 0);
    assert_matches(file_text("base"), textf("allocated_bytes\\D+%ld\\b", CHILDREN_BYTES));
    assert_lacks(file_text("base"), "other");
}

static size_t listed_frames(const char *profile_text)
{
    size_t index;
    size_t frames = 0;
    json_t *site;
    json_t *sites = value_at(parse_json(profile_text), "processes.0.sites");
    json_array_foreach (sites, index, site)
        frames += json_array_size(json_object_get(site, "frames"));
    return frames;
}

TEST(the_files_of_a_large_run_list_fewer_frames_and_lose_none)
{
    const char *script = "perl -MPOSIX -e 1; for i in $(seq $0); do /bin/true; done";
    for (const char *const *others = ARGS("1", "101"); *others; others++)
        assert_status(
            RUN(HEAPTALLY, "run", "--stacks=all", "-o", *others, "--", "sh", "-c", script, *others),
            0);
    ck_assert_uint_gt(listed_frames(file_text(file_matching("1/perl.*.json"))), 3000);
    const char *brief = file_matching("101/perl.*.json");
    ck_assert_uint_lt(listed_frames(file_text(brief)), 3000);
    ck_assert_uint_gt(listed_frames(RUN(HEAPTALLY, "report", "--format=json", brief)->out), 3000);
}
